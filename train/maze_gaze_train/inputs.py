"""The data and weights that a recipe only names. When their content changes, it describes another run."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from maze_gaze_agents.storage import WEIGHTS
from maze_gaze_env.datasets import load_humans
from maze_gaze_train.recipes import Recipe


def digest_of(setting: str, source: str) -> str | None:
    """None for bundled weights, which change only with a release."""
    if setting == "humans":
        return load_humans(source).digest
    weights = Path(source, WEIGHTS)
    return hashlib.sha256(weights.read_bytes()).hexdigest()[:16] if weights.exists() else None


def inputs_of(recipe: Recipe, digest: Callable[[str, str], str | None] = digest_of) -> dict[str, str]:
    sources = {setting: getattr(recipe, setting, None) for setting in ("humans", "init", "backbone")}
    digests = {f"{setting}_digest": source and digest(setting, source) for setting, source in sources.items()}
    return {name: value for name, value in digests.items() if value}
