"""The order in which an experiment shows its mazes."""

from collections.abc import Sequence

import numpy as np

from maze_gaze_env.mazes.maze import Maze
from maze_gaze_env.support.validation import check_integer, checked_seed

MAX_TRIALS = 10_000
_ORDER_STREAM = 3  # keeps these draws apart from those that made the mazes from the same seed


def trial_order(mazes: Sequence[Maze], repeats: int, seed: int, subject: str = "") -> list[Maze]:
    """Every maze once in a seeded order, then again in another, `repeats` times. Each `subject` has her own."""
    check_integer("repeats", repeats, 1, MAX_TRIALS)
    check_integer("the number of trials", repeats * len(mazes), 1, MAX_TRIALS)
    rng = np.random.default_rng([checked_seed(seed), _ORDER_STREAM, *subject.encode()])
    order: list[Maze] = []
    for _ in range(repeats):
        shuffled = rng.permutation(len(mazes)).tolist()
        order.extend(mazes[i] for i in shuffled)
    return order
