"""Settings from TOML files, or from anywhere else that has them by name."""

import tomllib
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import Validated, check_choice


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise UserError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise UserError(f"{path} is nested too deeply to be settings") from None


def as_keywords(values: Mapping[str, Any]) -> dict[str, Any]:
    """As in a flag, a key may have hyphens, and "None" clears a setting."""
    keywords = {}
    for key, value in values.items():
        is_cleared = isinstance(value, str) and value == "None"
        keywords[key.replace("-", "_")] = None if is_cleared else value
    return keywords


def updated[Settings: Validated](default: Settings, values: Mapping[str, Any], what: str) -> Settings:
    """A copy of `default` with `values`. `what` is what to call a key that it does not have."""
    changes = as_keywords(values)
    known = [field.name for field in fields(default) if field.name != "name"]
    for key in changes:
        check_choice(what, key, known)
    return replace(default, **changes)
