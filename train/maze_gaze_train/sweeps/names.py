"""The names of a sweep's files. They depend on what went into them, so a grid can grow and nothing stale is reused."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from maze_gaze_env import MazeSet
from maze_gaze_env.datasets import Humans
from maze_gaze_env.support.files import reading
from maze_gaze_train.sweeps.settings import Scoring
from maze_gaze_train.training import identity
from maze_gaze_train.training.recipe import Recipe
from maze_gaze_train.training.registry import RECIPES

_SCORING = 2  # raise it when a change to the mazes, the scores or the built-in agents outdates stored scores


def run_name(recipe: Recipe, inputs: Mapping[str, str]) -> str:
    """Settings at their defaults are left out, so that one added later renames nothing."""
    defaults = RECIPES.get(recipe.name, Recipe(recipe.name)).to_json()
    changed = {key: value for key, value in recipe.to_json().items() if value != defaults[key]}
    relevant = {key: value for key, value in changed.items() if key not in recipe.INCIDENTAL}
    return f"{recipe.name}-seed{recipe.seed}-{_fingerprint({**relevant, **inputs})}"


def folders_by_run_name(sweep: Path) -> dict[str, Path]:
    """The runs that a sweep's folder holds, under the names that they would have today."""
    found = {}
    for file in sorted(sweep.glob(f"*/{identity.FILE}")):
        held = identity.read_identity(file.parent)
        with reading(file):
            recipe = RECIPES[held.settings["name"]].restored(held.settings)
        found[run_name(recipe, held.inputs)] = file.parent
    return found


def scores_name(scoring: Scoring, people: Humans | None, mazes: MazeSet | None) -> str:
    """Scoring a run otherwise needs no new training."""
    settings = asdict(scoring) | {"scoring": _SCORING}
    if people is not None:
        settings["people"] = people.digest
    if mazes is not None:
        settings["mazes"] = mazes.digest
    return f"scores-{_fingerprint(settings)}.json"


def _fingerprint(settings: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]
