"""Sets of mazes by name."""

import os
from typing import Any

from maze_gaze_env.mazes import MazeSet, benchmark_mazes, load_mazes
from maze_gaze_env.support.files import PathLike
from maze_gaze_env.task.settings import Settings


def named_mazes(source: PathLike) -> MazeSet:
    """The set called "benchmark", Li et al.'s stimuli for "li2022", or else a maze file's."""
    if source == "benchmark":
        return benchmark_mazes()
    if source == "li2022":
        from maze_gaze_env.datasets import li2022  # it needs the lab extra, which the environment does not

        return li2022.stimuli()
    return load_mazes(source)


def settings_from(**keywords: Any) -> Settings:
    """From the keyword arguments of `gym.make`, whose `mazes` may be a name."""
    if isinstance(keywords.get("mazes"), str | os.PathLike):
        keywords["mazes"] = named_mazes(keywords["mazes"])
    return Settings.parse(**keywords)
