"""How well an agent predicts a person's next fixation, in bits over a uniform guess."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from maze_gaze_env import Field, Fovea
from maze_gaze_env.datasets import Humans, is_test_maze
from maze_gaze_env.datasets.humans import Showing
from maze_gaze_train.rollout import Step, replay
from maze_gaze_train.scoring.bootstrap import Bootstrap, Estimate
from maze_gaze_train.scoring.borrowed import borrowed_bits
from maze_gaze_train.scoring.kernel import Kernel

_KERNEL_TRIALS = 250  # enough to fit six numbers
_LEAST_BITS = -1000.0  # for a fixation that an agent called impossible: JSON has no −∞


def bits_of(priority: np.ndarray, field: Field, xy: np.ndarray) -> np.ndarray:
    """log₂ (57² · p) of each fixation (n, 2) under log-weights (n, 57, 57). NaN outside the field."""
    n, width = len(xy), len(field.grid)
    priority = np.asarray(priority, float)
    if priority.shape != (n, width, width):
        raise ValueError(f"priority() must have shape {(n, width, width)}, not {priority.shape}")
    peak = priority.max((1, 2), keepdims=True)
    if not np.isfinite(peak).all():
        raise ValueError("priority() gave a map with NaN or +∞ in it, or with −∞ everywhere")
    if _look_like_probabilities(priority):
        raise ValueError(
            "priority() must give log-weights, and these look like probabilities: return their logarithm. "
            "If they are log-weights already, subtract 1, which changes no score"
        )
    priority = priority - peak  # so that no added constant, however large, changes the result
    index, inside = field.cells(xy)
    log_p = priority[np.arange(n), index[:, 1], index[:, 0]] - np.log(np.exp(priority).sum((1, 2)))
    return np.where(inside, np.maximum(np.log2(width**2) + log_p / np.log(2), _LEAST_BITS), np.nan)


def _look_like_probabilities(maps: np.ndarray) -> bool:
    """Whether every map sums to 1, or falls from at most 1 nearly to 0. As log-weights, they would be all but flat."""
    if maps.min() < 0 or maps.max() > 1:
        return False
    sums_to_one = abs(maps.sum((1, 2)) - 1) < 0.01
    falls_to_zero = maps.min((1, 2)) < 0.01 * maps.max((1, 2))
    return bool((sums_to_one | falls_to_zero).all())


class Bits:
    """Scores predictions on the test mazes. What has to be fitted is fitted on the others."""

    def __init__(self, humans: Humans, scored: Humans, fovea: Fovea, seed: int) -> None:
        self.fovea, self.seed, self.field = fovea, seed, Field(humans.mazes[0].size)
        self.test = scored.where(lambda s: is_test_maze(s.maze) and len(s.trial.xy) > 1)
        self.others = humans.where(lambda s: not is_test_maze(s.maze) and len(s.trial.xy) > 1)
        self.bootstrap = Bootstrap(max(len(self.test.mazes), 1), len(self.test.subjects), seed)
        inside = np.concatenate([[], *(self.field.cells(s.trial.xy[1:])[1] for s in self.test.showings)])
        self.counts = {"scored": int(inside.sum()), "outside_field": len(inside) - int(inside.sum())}

    def of_agent(self, agent: Any) -> Estimate | None:
        """None if there is no test maze, or a kernel is needed and there is no other maze to fit it on."""
        if not self.counts["scored"] or not (hasattr(agent, "priority") or self.others):
            return None
        priority = (lambda step: agent.priority()) if hasattr(agent, "priority") else self._kernel_for(agent)
        bits = self._replay(agent, self.test.showings, lambda step, xy: bits_of(priority(step), self.field, xy))
        return self._estimate(bits)

    def of_other_people(self) -> Estimate | None:
        if not (self.counts["scored"] and self.others and len(self.test.subjects) > 1):
            return None
        return self._estimate(borrowed_bits(self.test, self.others, self.field))

    def _kernel_for(self, agent: Any) -> Callable[[Step], np.ndarray]:
        chosen = np.random.default_rng(self.seed).permutation(len(self.others))[:_KERNEL_TRIALS]
        errors = self._replay(agent, [self.others.showings[i] for i in chosen], lambda s, xy: xy - s.proposal)
        kernel = Kernel.fit(np.concatenate(errors), self.field)
        return lambda step: kernel.priority(step.proposal, self.field)

    def _replay(self, agent: Any, showings: Sequence[Showing], read: Callable) -> list[np.ndarray]:
        return replay(agent, showings, self.fovea, read, self.seed)

    def _estimate(self, per_trial: list[np.ndarray]) -> Estimate:
        values = np.concatenate(per_trial)
        subjects, mazes = np.repeat(self.test.places, [len(own) for own in per_trial], axis=1)
        inside = np.isfinite(values)
        return self.bootstrap.pooled(self.bootstrap.tally([subjects[inside]], mazes[inside], values[inside]))
