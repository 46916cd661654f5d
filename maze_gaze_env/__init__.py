"""The maze task and its records. Importing this package registers `MazeGaze-v0`."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from maze_gaze_env.field import Field
from maze_gaze_env.fovea import Fovea
from maze_gaze_env.mazes import Maze, MazeSet, benchmark_mazes, generate_mazes, load_mazes, save_mazes

if TYPE_CHECKING:
    from maze_gaze_env.scanpaths import Scanpaths, read_scanpaths

__all__ = [
    "Field",
    "Fovea",
    "Maze",
    "MazeSet",
    "Scanpaths",
    "benchmark_mazes",
    "generate_mazes",
    "load_mazes",
    "read_scanpaths",
    "save_mazes",
]

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

# No max_episode_steps: TimeLimit would call the last step truncated, and learners would bootstrap from it.
gymnasium.register(
    "MazeGaze-v0",
    entry_point="maze_gaze_env.env:MazeGazeEnv",
    vector_entry_point="maze_gaze_env.vector:MazeGazeVectorEnv",
)


def __getattr__(name: str) -> Any:
    """The scanpath tools load on first use, so that the environment starts without a table library."""
    if name in __all__:
        return getattr(import_module("maze_gaze_env.scanpaths"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
