"""The names of a sweep's files. They depend on what went into them, so a grid can grow and nothing stale is reused."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from maze_gaze_env.field import MAX_SACCADES
from maze_gaze_train.recipes import Recipe


def run_name(recipe: Recipe, inputs: Mapping[str, str]) -> str:
    plain = type(recipe)(recipe.name).to_json()  # left out, so that a setting added later renames nothing
    settings = {k: v for k, v in recipe.to_json().items() if v != plain[k] and k not in recipe.INCIDENTAL}
    return f"{recipe.name}-seed{recipe.seed}-{_fingerprint({**settings, **inputs})}"


def scores_name(scoring: Mapping[str, Any], people: str | None) -> str:
    """`people` is the digest of the human data. Scoring a run otherwise needs no new training."""
    settings = {**scoring, "people": people} if people else dict(scoring)
    if settings["saccades"] == MAX_SACCADES:
        del settings["saccades"]
    return f"scores-{_fingerprint(settings)}.json"


def _fingerprint(settings: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]
