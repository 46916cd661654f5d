"""Settings are checked against their annotations, whether they come from Python, a flag or a file.

@dataclass(frozen=True)
class Training(Validated):
    batch: Annotated[int, between(1, 4096)] = 16
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from numbers import Real
from typing import Annotated, Any, ClassVar, get_type_hints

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

    STRICT: ClassVar[bool] = True
    """If False, any number that Python calls equal will do: 1 for True, False for 0, 1920.0 for 1920."""

    def __post_init__(self) -> None:
        own_class: type = type(self)
        for name, kind in _annotations(own_class).items():
            value = checked(name, getattr(self, name), kind, strict=self.STRICT)
            object.__setattr__(self, name, value)


def checked(name: str, value: Any, kind: Any, *, strict: bool = True) -> Any:
    """`value` as the type `kind`, or an error that says what `name` must be."""
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, kind):
        return value  # msgspec would refuse a subclass
    if isinstance(value, np.generic):
        value = value.item()
    try:
        converted = _converted(value, kind, strict)
    except msgspec.ValidationError:
        raise _refusal(name, value, kind) from None
    if isinstance(converted, float) and not math.isfinite(converted):
        raise _refusal(name, value, kind)
    if isinstance(value, str):
        return value  # a subclass may carry a meaning of its own
    return converted


def _converted(value: Any, kind: Any, strict: bool) -> Any:
    if strict or not isinstance(value, Real):
        return msgspec.convert(value, kind)
    if value in (0, 1):
        number: float = int(float(value))
    elif isinstance(value, int):
        number = value
    else:
        number = float(value)
    return msgspec.convert(number, kind, strict=False)


def check_integer(name: str, value: object, low: int, high: int | None = None) -> None:
    """For a function's argument."""
    checked(name, value, _limited(int, low, high))


def check_number(name: str, value: object, low: float, high: float | None = None) -> None:
    """For a function's argument."""
    checked(name, value, _limited(float, low, high))


def checked_seed(seed: object) -> int:
    """Not through `checked`, since a batch has thousands of seeds and a seed has no upper limit."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise UserError(f"a seed must be a whole number of at least 0, not {seed!r}")
    return int(seed)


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
