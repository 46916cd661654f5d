"""The order in which an experiment shows its mazes."""

from collections.abc import Sequence

import numpy as np

from maze_gaze_env.mazes.maze import Maze
from maze_gaze_env.support.validation import check_integer

MAX_TRIALS = 10_000


def trial_order(mazes: Sequence[Maze], repeats: int, seed: int) -> list[Maze]:
    """Every maze once in a seeded order, then again in another, `repeats` times."""
    check_integer("repeats", repeats, 1, MAX_TRIALS)
    check_integer("the number of trials", repeats * len(mazes), 1, MAX_TRIALS)
    rng = np.random.default_rng([seed, 3])
    return [mazes[i] for _ in range(repeats) for i in rng.permutation(len(mazes)).tolist()]
