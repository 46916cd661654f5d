"""The names of a sweep's files. They depend on what went into them, so a grid can grow and nothing stale is reused."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from maze_gaze_env.files import read_document, reading
from maze_gaze_train.recipes import RECIPES, Recipe

_SCORING = 2  # raise it when a change to the mazes, the scores or the built-in agents outdates stored scores


def run_name(recipe: Recipe, inputs: Mapping[str, str]) -> str:
    plain = type(recipe)(recipe.name).to_json()  # left out, so that a setting added later renames nothing
    settings = {k: v for k, v in recipe.to_json().items() if v != plain[k] and k not in recipe.INCIDENTAL}
    return f"{recipe.name}-seed{recipe.seed}-{_fingerprint({**settings, **inputs})}"


def folders_by_run_name(sweep: Path) -> dict[str, Path]:
    """The runs that a sweep's folder holds. A stored run may have been named from `8` where we now write `8.0`."""
    found = {}
    for file in sorted(sweep.glob("*/run.json")):
        held = read_document(file, "run", 1)
        with reading(file):
            recipe = RECIPES[held["settings"].pop("name")].updated(held["settings"])
            found[run_name(recipe, held.get("inputs", {}))] = file.parent
    return found


def scores_name(scoring: Mapping[str, Any], people: str | None) -> str:
    """`people` is the digest of the human data. Scoring a run otherwise needs no new training."""
    settings = {**scoring, "people": people, "scoring": _SCORING}
    return f"scores-{_fingerprint(settings)}.json"


def _fingerprint(settings: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]
