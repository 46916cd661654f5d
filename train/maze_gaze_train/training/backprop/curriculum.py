"""Episodes that lengthen as the network masters them, and noise that rises to the fovea's own."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from maze_gaze_env import MazeSet
from maze_gaze_env.mazes.lattice import WALL
from maze_gaze_env.task.field import CELLS_PER_STEP, EXIT_RADIUS
from maze_gaze_train.training.backprop.settings import Backprop

_MASTERY = 0.7  # the share of episodes that must end within the exit's radius of their target
_JUDGE_EVERY = 20  # iterations
_SMALL_LEVELS = 4

# Shares of a run.
_FIRST_DEADLINE = 0.3  # levels that are not mastered are passed at even times between these two
_LAST_DEADLINE = 0.7
_BACKWARD_UNTIL = 0.7  # under EXIT, episodes begin part of the way along the path
_NOISE_RISES_FROM = 0.2
_NOISE_IS_FULL_FROM = 0.5


class Lesson(NamedTuple):
    """The episodes of one update."""

    mazes: MazeSet
    steps: int
    noise: float  # as a share of the fovea's own


class Curriculum:
    """`level` is the longest unroll so far."""

    def __init__(self, recipe: Backprop, device: torch.device) -> None:
        self.recipe = recipe
        self.top_level = recipe.longest_unroll
        self.level = 1 if recipe.curriculum and recipe.init is None else self.top_level
        self.mastery = torch.zeros((), device=device)

        task = recipe.task()
        self.mazes = task.source
        self.small_mazes = task.source
        if recipe.first_size is not None and not recipe.idle(["first_size"]):
            self.small_mazes = replace(task, size=recipe.first_size, layers=None).source

        self.first_noise = 1.0
        if recipe.first_noise is not None and task.fovea.noise > 0 and not recipe.idle(["first_noise"]):
            self.first_noise = recipe.first_noise / task.fovea.noise

    def record(self, last_errors: Tensor) -> None:
        on_target = (last_errors <= EXIT_RADIUS).float().mean()
        self.mastery.lerp_(on_target, 1 / _JUDGE_EVERY)

    def advance(self, iteration: int, progress: float) -> None:
        """Add a step once the last is mastered, or is overdue."""
        if iteration % _JUDGE_EVERY or self.level == self.top_level:
            return
        deadline = _FIRST_DEADLINE + (_LAST_DEADLINE - _FIRST_DEADLINE) * self.level / self.top_level
        if progress > deadline or self.mastery > _MASTERY:
            self.level += 1
            self.mastery.zero_()

    def lesson(self, progress: float, rng: np.random.Generator, of_the_ball: bool = True) -> Lesson:
        """An objective that is not `of_the_ball` is learnt from the exit back, as EXIT is."""
        is_early = self.level <= _SMALL_LEVELS and self.level < self.top_level
        source = self.small_mazes if is_early else self.mazes
        mazes = source.sample(self.recipe.batch, rng)
        noise = self._noise(progress)
        if not self.recipe.curriculum:
            return Lesson(mazes, self.top_level, noise)

        backward = not of_the_ball and progress < _BACKWARD_UNTIL
        # Most balls arrive well before the last step, so the longest unrolls are needed only now and then.
        if backward or self.recipe.objective == "sim":
            fewest = self.top_level // 2
        else:
            fewest = 3 * self.top_level // 4
        drawn = int(rng.integers(fewest, self.top_level, endpoint=True))
        steps = min(max(drawn, 1), self.level)
        if backward:
            mazes = last_cells(mazes, self._cells_to_go(steps, rng))
        return Lesson(mazes, steps, noise)

    def _noise(self, progress: float) -> float:
        rises_from = _NOISE_RISES_FROM if self.recipe.init is None else 0
        return float(np.interp(progress, [rises_from, _NOISE_IS_FULL_FROM], [self.first_noise, 1]))

    def _cells_to_go(self, steps: int, rng: np.random.Generator) -> np.ndarray:
        pace = CELLS_PER_STEP
        if self.level < self.top_level:
            pace -= 1  # gentler while it learns
        most = pace * steps
        return rng.integers(most // 2, most, self.recipe.batch, endpoint=True)


def last_cells(mazes: MazeSet, cells: np.ndarray) -> MazeSet:
    """The same mazes, entered `cells` (n,) before the exit, with a wall put in behind."""
    start = np.maximum(mazes.lengths - 1 - cells, 0)
    shortened = np.flatnonzero(start)
    behind = mazes.paths[shortened, start[shortened] - 1]
    entrance = mazes.paths[shortened, start[shortened]]
    x, y = ((behind + entrance) // 2).T
    images = mazes.images.copy()
    images[shortened, y, x] = WALL

    longest = mazes.paths.shape[1]
    places = np.minimum(start[:, None] + np.arange(longest), longest - 1)
    paths = np.take_along_axis(mazes.paths, places[..., None], 1)
    return MazeSet(images, paths, mazes.lengths - start)
