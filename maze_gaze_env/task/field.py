"""The field of view, and the task's distances and speeds in its pixels."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from maze_gaze_env.mazes.lattice import PAPER_SIZE, side_of, size_of
from maze_gaze_env.support.arrays import Array

EXIT_RADIUS = 3.0  # a gaze this many pixels from the exit is on it
PIXELS_PER_CELL = 2  # a cell, and the passage to the next
BALL_SPEED = 10.0  # pixels of path per step
CELLS_PER_STEP = int(BALL_SPEED / PIXELS_PER_CELL)
MAX_SACCADES = 11  # in a maze of the paper's size
PIXELS_PER_DEGREE = 39 / 14  # the task's own scale, for gazes that no screen has measured

_FIELD_IN_MAZES = 1.5


@dataclass(frozen=True)
class Field:
    """Where the gaze can go: 1.5 times the maze, since people and models look past its edge."""

    size: int = PAPER_SIZE  # cells along the maze's side

    @classmethod
    def of(cls, image: Array) -> Field:
        return cls(size_of(image))

    @property
    def side(self) -> int:
        """The maze's width in pixels."""
        return side_of(self.size)

    @property
    def center(self) -> float:
        """The middle pixel, on either axis."""
        return self.size - 1.0

    @property
    def radius(self) -> float:
        """Pixels from the centre to the field's edge."""
        return _FIELD_IN_MAZES * self.center

    @cached_property
    def grid(self) -> np.ndarray:
        """The whole pixels along one axis of the field, which index a priority map: −9 to 47 at size 20."""
        reach = np.ceil(self.radius - 0.5)
        return np.arange(self.center - reach, self.center + reach + 1, dtype=np.float32)

    @property
    def pixel_positions(self) -> np.ndarray:
        """(xy, side²) of the maze, row by row. One long loop vectorises better than two short ones."""
        ys, xs = np.indices((self.side, self.side), np.float32)
        return np.stack([xs.ravel(), ys.ravel()])

    @property
    def saccades(self) -> int:
        """Enough for the ball to reach nearly every exit: 11 up to size 20, and in proportion beyond."""
        return math.ceil(MAX_SACCADES * max(self.size, PAPER_SIZE) / PAPER_SIZE)

    def to_pixels(self, action: Array) -> Array:
        return self.center + self.radius * action

    def to_action(self, pixels: Array) -> Array:
        return (pixels - self.center) / self.radius

    def cells(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A priority map's (column, row) under each position, and whether the position is on the map."""
        index = np.floor(pixels - self.grid[0] + 0.5).astype(int)
        nearest = index.clip(0, len(self.grid) - 1)
        on_map = (nearest == index).all(-1)
        return nearest, on_map

    def clip(self, pixels: Array) -> Array:
        return pixels.clip(self.center - self.radius, self.center + self.radius)
