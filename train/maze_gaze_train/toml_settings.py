"""Settings from TOML files, checked by name and type against a dataclass."""

import tomllib
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

from maze_gaze_env.checks import check_choice

Settings = TypeVar("Settings", bound=Any)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply to be settings") from None


def updated(default: Settings, values: Mapping[str, Any], what: str) -> Settings:
    """A copy of `default` with `values`. As in a flag, a key may have hyphens and "None" clears a setting."""
    import typeguard

    types, changes = {field.name: field.type for field in fields(default) if field.name != "name"}, {}
    for key, value in values.items():
        key = key.replace("-", "_")
        check_choice(what, key, types)
        changes[key] = tuple(value) if isinstance(value, list) else None if value == "None" else value
        try:
            typeguard.check_type(changes[key], types[key])
        except typeguard.TypeCheckError:
            expected = getattr(types[key], "__name__", "") if isinstance(types[key], type) else types[key]
            raise ValueError(f"{key} cannot be {value!r}: expected {str(expected).removeprefix('typing.')}") from None
        if type(value) is int and types[key] in (float, float | None):  # 8 and 8.0 are one setting
            changes[key] = float(value)
    return replace(default, **changes)
