"""Settings are checked against their annotations, whether they come from Python, a flag or a file.

@dataclass(frozen=True)
class Training(Validated):
    batch: Annotated[int, between(1, 4096)] = 16
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, get_type_hints

import msgspec
import numpy as np
from msgspec import inspect

from maze_gaze_env.support.errors import UserError


def between(low: float, high: float | None = None) -> msgspec.Meta:
    """A number's limits, both included."""
    return msgspec.Meta(ge=low, le=high)


@dataclass(frozen=True)
class Validated:
    """Checks each field, and gives it its annotated type: 8 becomes 8.0, a list a tuple, a NumPy scalar a number."""

    def __post_init__(self) -> None:
        own_class: type = type(self)
        for name, kind in _annotations(own_class).items():
            object.__setattr__(self, name, checked(name, getattr(self, name), kind))


def checked(name: str, value: Any, kind: Any) -> Any:
    """`value` as the type `kind`, or an error that says what `name` must be."""
    if isinstance(value, np.generic):
        value = value.item()
    try:
        converted = msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise _refusal(name, value, kind) from None
    if isinstance(converted, float) and not math.isfinite(converted):
        raise _refusal(name, value, kind)
    if isinstance(value, str):
        return value  # a subclass may carry a meaning of its own
    return converted


def check_integer(name: str, value: object, low: int, high: int | None = None) -> None:
    """For a function's argument."""
    checked(name, value, _limited(int, low, high))


def check_number(name: str, value: object, low: float, high: float | None = None) -> None:
    """For a function's argument."""
    checked(name, value, _limited(float, low, high))


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """For a name that must be in a registry, or among the data's."""
    if not isinstance(value, str) or value not in choices:
        raise _unknown(name, value, choices)


@cache
def _annotations(settings: type) -> dict[str, Any]:
    hints = get_type_hints(settings, include_extras=True)
    return {field.name: hints[field.name] for field in fields(settings)}


def _limited(kind: type, low: float, high: float | None) -> Any:
    return Annotated[kind, between(low, high)]


def _refusal(name: str, value: object, kind: Any) -> UserError:
    info = inspect.type_info(kind)
    if isinstance(info, inspect.LiteralType):
        return _unknown(name, value, info.values)
    return UserError(f"{name} must be {_in_words(info)}, not {value!r}")


def _unknown(name: str, value: object, choices: Collection[Any]) -> UserError:
    return UserError(f"unknown {name} {value!r}: choose from {', '.join(map(str, choices))}")


def _in_words(info: inspect.Type) -> str:
    match info:
        case inspect.UnionType():
            return ", or ".join(map(_in_words, info.types))
        case inspect.LiteralType():
            return "one of " + ", ".join(map(str, info.values))
        case inspect.IntType():
            return "a whole number" + _span(info.ge, info.le)
        case inspect.FloatType():
            return "a number" + _span(info.ge, info.le)
        case inspect.BoolType():
            return "True or False"
        case inspect.StrType():
            return "text"
        case inspect.NoneType():
            return "None"
        case inspect.VarTupleType() | inspect.ListType():
            return f"a list, each item {_in_words(info.item_type)}"
        case inspect.TupleType():
            return " and ".join(map(_in_words, info.item_types))
        case inspect.DictType():
            return f"a mapping to {_in_words(info.value_type)}"
        case inspect.CustomType() | inspect.DataclassType():
            return f"a {info.cls.__name__}"
    return "of another type"


def _span(low: float | None, high: float | None) -> str:
    if low is None:
        return ""
    if high is None:
        return f" of at least {low:,.12g}"
    return f" from {low:,.12g} to {high:,.12g}"
