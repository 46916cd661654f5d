"""The invisible ball, which runs along the solution from the entrance and stays at the exit."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from maze_gaze_env.support.arrays import Array
from maze_gaze_env.task.field import BALL_SPEED, PIXELS_PER_CELL

_STEPS_AT_ONCE = 32  # keeps a long episode's work space small


@dataclass(frozen=True)
class Ball:
    """How it moves. Paths are (n, longest, 2) pixels, padded with their exits."""

    speed: float = BALL_SPEED
    """Pixels of path a step."""
    turn_cost: float = 0.0
    """It waits on each corner for as long as it would take to run this many cells."""

    @property
    def stride(self) -> float:
        """Cells a step, on the straight."""
        return self.speed / PIXELS_PER_CELL

    @property
    def is_steady(self) -> bool:
        """Whether every step takes it the same whole number of cells."""
        return self.turn_cost == 0 and self.stride % 1 == 0

    def cells_run(self, paths: Array, steps: Array) -> Array:
        """(n, k): how far along each path it is after each of `steps` (k,). In NumPy or torch."""
        moves = paths[:, 1:] - paths[:, :-1]
        is_corner = (moves[:, 1:] != moves[:, :-1]).any(2)  # of each cell after the entrance
        leaves_at = (1 + self.turn_cost * is_corner).cumsum(1)  # in cells' worth of time

        time = self.stride * steps
        first_move = time.clip(0, 1)
        later_moves = (time[:, None] - leaves_at[:, None]).clip(0, 1)
        return first_move + later_moves.sum(2)

    def track(self, paths: np.ndarray, steps: int) -> np.ndarray:
        """(n, steps + 1, 2): where it is before the first step, and after each."""
        if self.is_steady:
            return paths.take(_every(self.stride, steps), axis=1, mode="clip").astype(np.float32)
        every_step = np.arange(steps + 1)
        stretches = np.split(every_step, every_step[_STEPS_AT_ONCE::_STEPS_AT_ONCE])
        return np.concatenate([self.after(paths, stretch) for stretch in stretches], axis=1)

    def after(self, paths: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """(n, k, 2): where it is after each of `steps` (k,)."""
        share_of_the_way, last_passed = np.modf(self.cells_run(paths, steps)[..., None])
        place = last_passed.astype(np.intp)
        behind = np.take_along_axis(paths, place, 1)
        ahead = np.take_along_axis(paths, np.minimum(place + 1, paths.shape[1] - 1), 1)
        return (behind + share_of_the_way * (ahead - behind)).astype(np.float32)


@lru_cache(maxsize=16)
def _every(stride: float, steps: int) -> np.ndarray:
    return int(stride) * np.arange(steps + 1)
