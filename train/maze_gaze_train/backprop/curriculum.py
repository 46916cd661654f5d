"""Episodes that lengthen as the network masters them, and noise that rises to the fovea's own."""

import numpy as np
import torch
from torch import Tensor

from maze_gaze_env.field import CELLS_PER_STEP, EXIT_RADIUS
from maze_gaze_train.backprop.mazes import Batch, MazeSource
from maze_gaze_train.recipes import Backprop

_MASTERY = 0.7  # the share of episodes that must end within the exit's radius of their target
_JUDGE_EVERY = 20  # iterations
_SMALL_LEVELS = 4
_BACKWARD_SHARE = 0.7  # of an EXIT run, in which episodes begin part of the way along the path


class Curriculum:
    def __init__(self, recipe: Backprop, device: torch.device) -> None:
        self.recipe, self.mastery = recipe, torch.zeros((), device=device)
        self.level = 1 if recipe.curriculum and not recipe.init else recipe.longest_unroll  # the longest so far
        self.mazes = MazeSource(recipe.size, device)
        self.small_mazes = MazeSource(min(recipe.first_size, recipe.size), device) if recipe.first_size else self.mazes

    def record(self, last_errors: Tensor) -> None:
        self.mastery.lerp_((last_errors <= EXIT_RADIUS).float().mean(), 1 / _JUDGE_EVERY)

    def advance(self, iteration: int, progress: float) -> None:
        """Add a step once the last is mastered, or is overdue."""
        if iteration % _JUDGE_EVERY == 0 and self.level < self.recipe.longest_unroll:
            overdue = progress > 0.3 + 0.4 * self.level / self.recipe.longest_unroll
            if overdue or self.mastery > _MASTERY:
                self.level += 1
                self.mastery.zero_()

    def episodes(self, progress: float, host: np.random.Generator, rng: torch.Generator) -> tuple[Batch, int]:
        """Mazes, and how many steps to unroll."""
        recipe = self.recipe
        early = self.level <= _SMALL_LEVELS and self.level < recipe.longest_unroll
        batch = (self.small_mazes if early else self.mazes).sample(recipe.batch, host, rng)
        if not recipe.curriculum:
            return batch, recipe.longest_unroll
        backward = recipe.objective == "exit" and progress < _BACKWARD_SHARE
        # Most balls arrive by step 7, so the longest unrolls are needed only now and then.
        fewest = recipe.longest_unroll // 2 if backward or recipe.objective == "sim" else 3 * recipe.longest_unroll // 4
        steps = min(self.level, int(host.integers(fewest, recipe.longest_unroll, endpoint=True)) or 1)
        if backward:
            pace = (
                CELLS_PER_STEP if self.level == recipe.longest_unroll else CELLS_PER_STEP - 1
            )  # gentler while it learns
            most = pace * steps  # cells before the exit at which an episode begins
            cells = torch.randint(most // 2, most + 1, (recipe.batch,), generator=rng, device=rng.device)
            batch = batch.last_cells(cells)
        return batch, steps

    def noise(self, progress: float) -> float:
        """As a share of the fovea's own."""
        first, full = self.recipe.first_noise, self.recipe.eye.noise
        if first is None or full == 0 or "first_noise" in self.recipe.idle_settings():
            return 1.0
        return float(np.interp(progress, [0 if self.recipe.init else 0.2, 0.5], [first / full, 1]))
