"""Phrases for messages and reports."""


def counted(n: int, noun: str) -> str:
    """As in "1 maze" and "1,200 mazes"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
