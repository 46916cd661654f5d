"""What `look_inside` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from maze_gaze_env import MazeSet
from maze_gaze_env.scanpaths import Trial


@dataclass(frozen=True)
class Activity:
    """A row for each glimpse, episode after episode. Positions are (rows, 2) pixels."""

    episode: np.ndarray
    """(rows,): the place in `mazes`, and in `trials`."""
    step: np.ndarray
    """(rows,): from 0, in each episode."""
    fixation: np.ndarray
    """Where the eye was."""
    gaze: np.ndarray
    """Where the network then chose to look."""
    ball: np.ndarray | None
    """Its guess at `true_ball`."""
    true_ball: np.ndarray
    """Where the ball is once that saccade is made."""
    memory: Any
    """(rows, ...), or a tuple or dict of such arrays, as the network has it."""
    features: np.ndarray | None
    mazes: MazeSet
    trials: list[Trial] | None
    """In a replay, people's trials after cleaning."""
