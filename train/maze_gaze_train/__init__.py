"""Experiments: training, fitting, sweeps, the benchmark and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from maze_gaze_train.benchmarking import benchmark
    from maze_gaze_train.recipes import recipe_for
    from maze_gaze_train.runs import train

__all__ = ["benchmark", "recipe_for", "train"]

_HOMES = {"benchmark": "benchmarking", "recipe_for": "recipes", "train": "runs"}


def __getattr__(name: str) -> Any:
    """Load on first use, so that the command line starts at once."""
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
