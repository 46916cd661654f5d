"""The data and weights that a recipe only names. When their content changes, it describes another run."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from maze_gaze_agents.registry import agent_names
from maze_gaze_agents.storage import WEIGHTS
from maze_gaze_env import generate_mazes
from maze_gaze_env.datasets import load_humans
from maze_gaze_train.recipes import Fit, Recipe


def digest_of(setting: str, source: Any) -> str | None:
    """None for bundled weights, which change only with a release."""
    if setting == "humans":
        return load_humans(source).digest
    if setting == "size":
        return generate_mazes(1, seed=0, size=source)[0].digest
    weights = Path(source, WEIGHTS)
    if source in agent_names() or not weights.exists():
        return None
    return hashlib.sha256(weights.read_bytes()).hexdigest()[:16]


def inputs_of(recipe: Recipe, digest: Callable[[str, Any], str | None] = digest_of) -> dict[str, str]:
    sources = {setting: getattr(recipe, setting, None) for setting in ("humans", "init", "backbone")}
    if recipe.size > Recipe.size and not isinstance(recipe, Fit):  # only the paper's mazes are fixed for good
        sources["size"] = recipe.size
    digests = {f"{setting}_digest": digest(setting, source) for setting, source in sources.items() if source}
    return {name: value for name, value in digests.items() if value}
