"""Checks on settings, with messages that name the setting."""

import math
from collections.abc import Collection
from numbers import Integral, Real


def check_number(name: str, value: object, low: float, high: float = math.inf) -> None:
    """Require a finite number from `low` to `high`."""
    if not (isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high):
        raise ValueError(f"{name} must be a number {_span(low, high)}, not {value!r}")


def check_integer(name: str, value: object, low: int, high: float = math.inf) -> None:
    """Require a whole number from `low` to `high`."""
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise ValueError(f"{name} must be a whole number {_span(low, high)}, not {value!r}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Require one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"unknown {name} {value!r}: choose from {', '.join(choices)}")


def _span(low: float, high: float) -> str:
    return f"of at least {low:,.12g}" if high == math.inf else f"from {low:,.12g} to {high:,.12g}"
