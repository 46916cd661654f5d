"""Episodes that lengthen as the network masters them, and noise that rises to the fovea's own."""

import numpy as np
import torch
from torch import Tensor

from maze_gaze_env.task.field import CELLS_PER_STEP, EXIT_RADIUS
from maze_gaze_train.training.backprop.mazes import Batch, MazeSource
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


class Curriculum:
    """`level` is the longest unroll so far."""

    def __init__(self, recipe: Backprop, device: torch.device) -> None:
        self.recipe = recipe
        self.top_level = recipe.longest_unroll
        self.level = 1 if recipe.curriculum and recipe.init is None else self.top_level
        self.mastery = torch.zeros((), device=device)
        self.mazes = MazeSource(recipe.size, device)
        self.small_mazes = self.mazes
        if recipe.first_size is not None and not recipe.idle(["first_size"]):
            self.small_mazes = MazeSource(recipe.first_size, device)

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

    def episodes(self, progress: float, host: np.random.Generator, rng: torch.Generator) -> tuple[Batch, int]:
        """Mazes, and how many steps to unroll."""
        is_early = self.level <= _SMALL_LEVELS and self.level < self.top_level
        source = self.small_mazes if is_early else self.mazes
        batch = source.sample(self.recipe.batch, host, rng)
        if not self.recipe.curriculum:
            return batch, self.top_level

        backward = self.recipe.objective == "exit" and progress < _BACKWARD_UNTIL
        # Most balls arrive well before the last step, so the longest unrolls are needed only now and then.
        if backward or self.recipe.objective == "sim":
            fewest = self.top_level // 2
        else:
            fewest = 3 * self.top_level // 4
        drawn = int(host.integers(fewest, self.top_level, endpoint=True))
        steps = min(max(drawn, 1), self.level)
        if backward:
            batch = self._near_the_exit(batch, steps, rng)
        return batch, steps

    def noise(self, progress: float) -> float:
        """As a share of the fovea's own."""
        first = self.recipe.first_noise
        full = self.recipe.make_fovea().noise
        if first is None or full == 0 or self.recipe.idle(["first_noise"]):
            return 1.0
        rises_from = _NOISE_RISES_FROM if self.recipe.init is None else 0
        return float(np.interp(progress, [rises_from, _NOISE_IS_FULL_FROM], [first / full, 1]))

    def _near_the_exit(self, batch: Batch, steps: int, rng: torch.Generator) -> Batch:
        pace = CELLS_PER_STEP
        if self.level < self.top_level:
            pace -= 1  # gentler while it learns
        most = pace * steps
        cells_to_go = torch.randint(most // 2, most + 1, (self.recipe.batch,), generator=rng, device=rng.device)
        return batch.last_cells(cells_to_go)
