"""Where an observer expects the solution to run, cell by cell."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from maze_gaze_agents.observers.belief import Belief
from maze_gaze_agents.observers.visits import Visits
from maze_gaze_env.support.arrays import Array, stack_padded
from maze_gaze_env.support.compiling import kernel
from maze_gaze_env.task.field import PIXELS_PER_CELL

_SURELY_ENDED = 0.99


class BelievedPath(NamedTuple):
    """In n mazes. Cell 0 is the entrance, and every cell past the exit is the exit again."""

    points: Array  # (n, cells, 2): the mean position of each, in pixels
    spread: Array  # (n, cells): the root-mean-square distance from that
    has_ended: Array  # (n, cells): the chance that the exit is this cell or an earlier one

    @classmethod
    def of(cls, belief: Belief) -> BelievedPath:
        entrances = belief.entrance.numpy()

        def of_some(solutions: list[Visits], rows: slice) -> list[np.ndarray]:
            return [_along(*each, belief.field.size) for each in zip(solutions, entrances[rows], strict=True)]

        return cls._unpacked(stack_padded([path for some in belief.read(of_some) for path in some]))

    @classmethod
    def joined(cls, several: Sequence[BelievedPath]) -> BelievedPath:
        cells = np.arange(max(path.spread.shape[1] for path in several))
        parts = zip(*several, strict=True)
        return cls(*(np.concatenate([part.take(cells, 1, mode="clip") for part in alike]) for alike in parts))

    def take(self, rows: np.ndarray) -> BelievedPath:
        """Without the cells by which all these paths have ended."""
        cells = 1 + (self.has_ended[rows] < _SURELY_ENDED).sum(1).max()
        return BelievedPath(*(part[rows, :cells] for part in self))

    @property
    def exit(self) -> Array:
        """(n, 2)"""
        return self.points[:, -1]

    def nearest(self, xy: Array) -> Array:
        """(n,): the cell nearest each position (n, 2)."""
        return ((self.points - xy[:, None]) ** 2).sum(2).argmin(1)

    def at(self, cell: Array) -> Array:
        """(n, 2) pixels, so many (n,) cells along each path. A fraction lies between two, so it has a gradient."""
        steps = self.points[:, 1:] - self.points[:, :-1]
        numbers = (0 * self.spread[:, 1:] + 1).cumsum(1) - 1  # 0, 1, 2 and so on, in NumPy or in torch
        beyond = cell[:, None] - numbers
        is_under_way = (beyond >= 0) & (beyond < 1)
        shares = (beyond >= 1) + is_under_way * beyond
        return self.points[:, 0] + (shares[..., None] * steps).sum(1, dtype=steps.dtype)

    @classmethod
    def _unpacked(cls, paths: np.ndarray) -> BelievedPath:
        return cls(paths[..., :2], paths[..., 2], paths[..., 3])


def _along(solution: Visits, entrance: np.ndarray, size: int) -> np.ndarray:
    """(cells, 4): the mean x and y, the spread and the chance of having ended."""
    start = np.array([[*entrance, 0, 0]], np.float32)
    if len(solution.hop) == 0:
        return np.vstack([start, [*entrance, 0, 1]], dtype=np.float32)
    passing, ending = np.zeros((2, solution.hop.max(), 4))
    _add_moments(passing, ending, *solution, _terms(size))
    ended = ending.cumsum(0)
    total, *sums = (passing + ended - ending).T
    mean_x, mean_y, mean_square = np.array(sums) / total
    spread = np.sqrt((mean_square - mean_x**2 - mean_y**2).clip(min=0))
    has_ended = ended[:, 0] / total

    cells = 1 + np.sum(has_ended < _SURELY_ENDED)
    path = np.column_stack([mean_x, mean_y, spread, has_ended])[:cells]
    path[-1, 3] = 1
    return np.vstack([start, path], dtype=np.float32)


@cache
def _terms(size: int) -> np.ndarray:
    """(size², 4): 1, x, y and x² + y² of each cell."""
    y, x = PIXELS_PER_CELL * np.indices((size, size), float).reshape(2, -1)
    return np.column_stack([np.ones(size**2), x, y, x * x + y * y])


@kernel()
def _add_moments(
    of_passing: np.ndarray,
    of_ending: np.ndarray,
    hop: np.ndarray,
    cell: np.ndarray,
    passing: np.ndarray,
    ending: np.ndarray,
    terms: np.ndarray,
) -> None:
    """(hops, 4): each hop's chances, summed with their cells' `terms`, from the columns of `Visits`."""
    for row in range(len(hop)):
        for moment in range(4):
            of_passing[hop[row] - 1, moment] += passing[row] * terms[cell[row], moment]
        if ending[row] > 0:
            for moment in range(4):
                of_ending[hop[row] - 1, moment] += ending[row] * terms[cell[row], moment]
