"""The field of view, and the ball that runs through it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from maze_gaze_env.support.arrays import Array

EXIT_RADIUS = 3.0  # a gaze this many pixels from the exit is on it
BALL_SPEED = 10.0  # pixels of path per step
CELLS_PER_STEP = int(BALL_SPEED / 2)
MAX_SACCADES = 11
PIXELS_PER_DEGREE = 39 / 14  # the task's own scale, as Li et al. showed it


@dataclass(frozen=True)
class Field:
    """Where the gaze can go: 1.5 times the maze, since people and models look past its edge."""

    size: int = 20

    @classmethod
    def of(cls, image: Array) -> "Field":
        return cls((image.shape[-1] + 1) // 2)

    @cached_property
    def side(self) -> int:
        """The maze's width in pixels."""
        return 2 * self.size - 1

    @cached_property
    def center(self) -> float:
        return self.size - 1.0

    @cached_property
    def radius(self) -> float:
        return 1.5 * self.center

    @cached_property
    def grid(self) -> np.ndarray:
        """The whole pixels along one axis of the field, which index a priority map: −9 to 47 at size 20."""
        reach = np.ceil(self.radius - 0.5)
        return np.arange(self.center - reach, self.center + reach + 1, dtype=np.float32)

    @property
    def saccades(self) -> int:
        """Enough for the ball to reach nearly every exit: 11 up to size 20, and in proportion beyond."""
        return math.ceil(MAX_SACCADES * max(self.size, 20) / 20)

    def to_pixels(self, action: Array) -> Array:
        return self.center + self.radius * action

    def to_action(self, pixels: Array) -> Array:
        return (pixels - self.center) / self.radius

    def cells(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A priority map's (column, row) under each position, and whether the position is on the map."""
        index = np.floor(pixels - self.grid[0] + 0.5).astype(int)
        return index.clip(0, len(self.grid) - 1), ((index >= 0) & (index < len(self.grid))).all(-1)

    def clip(self, pixels: Array) -> Array:
        return pixels.clip(self.center - self.radius, self.center + self.radius)


def ball_track(paths: np.ndarray, steps: int, speed: float = BALL_SPEED) -> np.ndarray:
    """(n, steps + 1, 2): the ball before the first step and after each, on paths padded with their exits."""
    cells = np.arange(steps + 1) * (speed / 2)
    passed = cells.astype(np.intp)
    track = paths.take(passed, axis=1, mode="clip").astype(np.float32)
    if speed % 2:
        track += (cells - passed)[:, None] * (paths.take(passed + 1, axis=1, mode="clip") - track)
    return track
