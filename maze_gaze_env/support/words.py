"""Phrases for messages and reports."""


def counted(n: int, noun: str) -> str:
    """As in "1 maze" and "1,200 mazes"."""
    if n == 1:
        return f"1 {noun}"
    return f"{n:,} {noun}s"
