"""People's trials as a model perceives them, in batches for the likelihood."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.core.durations import bin_of
from maze_gaze_agents.core.places import Disc
from maze_gaze_agents.differentiable.batches import threads_kept_for_batches
from maze_gaze_agents.models.fixation import USUAL_SECONDS, Fixation, Perception
from maze_gaze_agents.models.model import Model
from maze_gaze_agents.observers.controls import Center
from maze_gaze_env import Field, Fovea
from maze_gaze_env.datasets import Humans
from maze_gaze_env.support.arrays import stack_padded
from maze_gaze_env.task.field import EXIT_RADIUS
from maze_gaze_train.rollout import Recorded, Step, median_duration, replay
from maze_gaze_train.scoring.timing import first_duration_bin

_MAP_PIXELS_AT_ONCE = 500_000  # 153 trials at the default size
_WORTH_A_BATCH = 10  # trials


class Outcome(NamedTuple):
    """What n people did at one fixation. Each mask is False past a trial's end."""

    seconds: np.ndarray  # as the model is told them
    duration_bin: Tensor
    has_duration: Tensor
    next_pixel: Tensor  # (n, 2): its column and row on a priority map
    has_next: Tensor  # in the field
    disc: Disc
    stops: Tensor
    could_go_on: Tensor  # cleaning cuts a trial on the exit, which says nothing of stopping


Batch = list[tuple[Fixation, Outcome]]


@dataclass(frozen=True)
class Perceived:
    people: Humans
    fixations: Fixation  # all of them, in no order
    rows: list[np.ndarray]  # of each trial's
    typical_seconds: float
    first_bin: int

    @classmethod
    def by(cls, model: type[Model], people: Humans, fovea: Fovea, seed: int) -> Perceived:
        found: list[Fixation] = []
        perceptions: list[Perception] = []

        def read(step: Step, _: np.ndarray) -> np.ndarray:
            is_first_step = not step.obs["time"].any()
            if is_first_step:
                perceptions[:] = [Perception(fovea, model.perceive)]
            first_row = sum(len(each.gaze) for each in found)
            found.append(perceptions[0].of(step.obs))
            return first_row + np.arange(len(step.proposal))

        with threads_kept_for_batches():
            rows = replay(Center(), people.maze_trials, fovea, read, seed, with_the_last=True)
        typical = median_duration(people.maze_trials)
        return cls(people, Fixation.joined(found), rows, typical, first_duration_bin(people))

    @property
    def field(self) -> Field:
        return Field(self.people.mazes[0].size)

    @property
    def is_timed(self) -> bool:
        return bool(np.isfinite(self.typical_seconds))

    def batches(self, trials: np.ndarray) -> list[Batch]:
        """Of trials that are about equally long."""
        most = max(1, _MAP_PIXELS_AT_ONCE // len(self.field.grid) ** 2)
        groups: list[list[int]] = []
        for trial in sorted(trials, key=lambda trial: -len(self.rows[trial])):
            if not groups or len(groups[-1]) == most or self._would_waste_time(trial, groups[-1]):
                groups.append([])
            groups[-1].append(trial)
        return [self._batch(group) for group in groups]

    def _would_waste_time(self, trial: int, group: list[int]) -> bool:
        """A batch lasts as long as its first trial."""
        return len(group) >= _WORTH_A_BATCH and 2 * len(self.rows[trial]) < len(self.rows[group[0]])

    def _batch(self, trials: list[int]) -> Batch:
        recorded = Recorded.of([self.people.maze_trials[trial] for trial in trials])
        lengths = np.array([len(self.rows[trial]) for trial in trials])
        batch = []
        for index, rows in enumerate(stack_padded([self.rows[trial] for trial in trials]).T):
            gaze = recorded.xy[:, index]
            seconds = recorded.seconds[:, index]
            told = recorded.duration(index, self.typical_seconds)
            next_pixel, inside = self.field.cells(recorded.following(index))
            is_real = index < lengths
            is_last = index == lengths - 1
            on_exit = np.linalg.norm(gaze - recorded.mazes.paths[:, -1], axis=1) <= EXIT_RADIUS
            outcome = Outcome(
                seconds=np.full(len(trials), USUAL_SECONDS if told is None else told, np.float32),
                duration_bin=torch.tensor(bin_of(seconds) - self.first_bin).clamp(min=0),
                has_duration=torch.tensor(is_real & (seconds > 0)),
                next_pixel=torch.tensor(next_pixel),
                has_next=torch.tensor(is_real & ~is_last & inside),
                disc=Disc.round(gaze),
                stops=torch.tensor(is_last),
                could_go_on=torch.tensor(is_real & ~on_exit),
            )
            batch.append((replace(self.fixations.take(rows), index=index), outcome))
        return batch
