"""Fills the table of predictions: people's trials on the test mazes are replayed, and each next fixation scored."""

from collections.abc import Callable

import numpy as np
import polars as pl

from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_env import Field, Fovea
from maze_gaze_env.datasets import Humans, is_test_maze
from maze_gaze_train.rollout import PAPERS_MOTION, Motion, Step, replay
from maze_gaze_train.scoring.inter_subject import inter_subject_bits
from maze_gaze_train.scoring.kernel import Kernel
from maze_gaze_train.scoring.tables import predictions_table

_KERNEL_TRIALS = 250  # enough to fit six numbers
_LEAST_BITS = -1000.0  # for a fixation that an agent called impossible: JSON has no −∞


def bits_of(priority: np.ndarray, field: Field, xy: np.ndarray) -> np.ndarray:
    """log₂ (57² · p) of each fixation (n, 2) under log-weights (n, 57, 57). NaN outside the field."""
    priority = priority - priority.max((1, 2), keepdims=True)  # so that no added constant changes the result
    log_total = np.log(np.exp(priority).sum((1, 2)))
    pixels, inside = field.cells(xy)
    log_p = priority[np.arange(len(xy)), pixels[:, 1], pixels[:, 0]] - log_total
    bits = np.log2(len(field.grid) ** 2) + log_p / np.log(2)
    return np.where(inside, np.maximum(bits, _LEAST_BITS), np.nan)


class Predicting:
    """`people` are scored, on their test mazes. What has to be fitted is fitted on `everyone`'s other mazes."""

    def __init__(
        self, everyone: Humans, people: Humans, fovea: Fovea, seed: int, motion: Motion = PAPERS_MOTION
    ) -> None:
        self.people = people
        self.fovea = fovea
        self.seed = seed
        self.motion = motion
        self.field = Field(people.mazes[0].size)
        self.test = people.where(lambda maze_trial: is_test_maze(maze_trial.maze) and len(maze_trial.trial.xy) > 1)
        self.training = everyone.where(
            lambda maze_trial: not is_test_maze(maze_trial.maze) and len(maze_trial.trial.xy) > 1
        )

        targets = np.vstack([np.empty((0, 2)), *(maze_trial.trial.xy[1:] for maze_trial in self.test.maze_trials)])
        _, inside = self.field.cells(targets)
        self.fixations_inside = int(inside.sum())
        self.fixations_outside = len(inside) - self.fixations_inside

    def by_agent(self, agent: Adapter) -> pl.DataFrame | None:
        """None if there is no test maze, or a kernel is needed and there is no other maze to fit it on."""
        if not self.fixations_inside:
            return None
        if not agent.has_priority and not self.training:
            return None
        kernel = None if agent.has_priority else self._fit_kernel(agent)

        def bits_of_next(step: Step, xy: np.ndarray) -> np.ndarray:
            priority = agent.priority() if kernel is None else kernel.priority(step.proposal, self.field)
            return bits_of(priority, self.field, xy)

        return predictions_table(self.test, self.people, self._replay(agent, self.test, bits_of_next))

    def by_other_subjects(self) -> pl.DataFrame | None:
        if not self.fixations_inside or not self.training or len(self.test.subjects) < 2:
            return None
        return predictions_table(self.test, self.people, inter_subject_bits(self.test, self.training, self.field))

    def _fit_kernel(self, agent: Adapter) -> Kernel:
        some = self.training.sample(_KERNEL_TRIALS, self.seed)
        errors = self._replay(agent, some, lambda step, xy: xy - step.proposal)
        return Kernel.fit(np.concatenate(errors), self.field)

    def _replay(
        self, agent: Adapter, people: Humans, read: Callable[[Step, np.ndarray], np.ndarray]
    ) -> list[np.ndarray]:
        return replay(agent, people.maze_trials, self.fovea, read, self.seed, self.motion)
