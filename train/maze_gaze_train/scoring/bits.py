"""How well an agent predicts a person's next fixation, in bits over a uniform guess."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp

from maze_gaze_env import Field, Fovea
from maze_gaze_env.datasets import Humans, is_test_maze
from maze_gaze_env.datasets.humans import Showing
from maze_gaze_train.rollout import Step, replay
from maze_gaze_train.scoring.bootstrap import Bootstrap, Estimate

_KERNEL_TRIALS = 250  # enough to fit six numbers
_LEAST_BITS = -1000.0  # for a fixation that an agent called impossible: JSON has no −∞


def cells(field: Field, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The priority map's (column, row) under each position, and whether the position is in the field."""
    index = np.floor(xy - field.grid[0] + 0.5).astype(int)
    return index.clip(0, len(field.grid) - 1), ((index >= 0) & (index < len(field.grid))).all(-1)


def bits_of(priority: np.ndarray, field: Field, xy: np.ndarray) -> np.ndarray:
    """log₂ (57² · p) of each fixation (n, 2) under log-weights (n, 57, 57). NaN outside the field."""
    n, width = len(xy), len(field.grid)
    priority = np.asarray(priority, float)
    if priority.shape != (n, width, width):
        raise ValueError(f"priority() must have shape {(n, width, width)}, not {priority.shape}")
    peak = priority.max((1, 2), keepdims=True)
    if not np.isfinite(peak).all():
        raise ValueError("priority() gave a map with NaN or +∞ in it, or with −∞ everywhere")
    priority = priority - peak  # so that no added constant, however large, changes the result
    index, inside = cells(field, xy)
    log_p = priority[np.arange(n), index[:, 1], index[:, 0]] - np.log(np.exp(priority).sum((1, 2)))
    return np.where(inside, np.maximum(np.log2(width**2) + log_p / np.log(2), _LEAST_BITS), np.nan)


@dataclass(frozen=True)
class Kernel:
    """Round Gaussians about a point, plus a uniform floor: the priority of an agent that has none."""

    widths: np.ndarray
    weights: np.ndarray  # the last is the floor's

    @classmethod
    def fit(cls, errors: np.ndarray, field: Field) -> "Kernel":
        """By expectation-maximisation, on offsets (n, 2) from the point to the fixation."""
        squared, variances, weights = (np.square(errors).sum(1)[:, None], np.array([2.0, 12, 70]), np.full(4, 0.25))
        floor = np.full((len(errors), 1), 1 / len(field.grid) ** 2)
        for _ in range(100):
            shares = weights * np.hstack([np.exp(-squared / (2 * variances)) / (2 * np.pi * variances), floor])
            shares /= shares.sum(1, keepdims=True)
            weights = (shares.sum(0) + 1) / (len(errors) + 4)
            variances = ((shares[:, :3] * squared).sum(0) / (2 * shares[:, :3].sum(0) + 1e-9)).clip(0.25)
        return cls(np.sqrt(variances), weights)

    def priority(self, points: np.ndarray, field: Field) -> np.ndarray:
        z = (field.grid - points[:, :, None, None]) / self.widths[:, None]  # (n, xy, Gaussians, pixels)
        across, down = (np.exp(-(z**2) / 2) / (np.sqrt(2 * np.pi) * self.widths[:, None])).transpose(1, 0, 2, 3)
        return np.log(down.transpose(0, 2, 1) * self.weights[:3] @ across + self.weights[3] / len(field.grid) ** 2)


class Bits:
    """Scores predictions on the test mazes. What has to be fitted is fitted on the others."""

    def __init__(self, humans: Humans, scored: Humans, fovea: Fovea, seed: int) -> None:
        self.fovea, self.seed, self.field = fovea, seed, Field(humans.mazes[0].size)
        self.test = scored.where(lambda s: is_test_maze(s.maze) and len(s.trial.xy) > 1)
        self.others = humans.where(lambda s: not is_test_maze(s.maze) and len(s.trial.xy) > 1)
        self.bootstrap = Bootstrap(max(len(self.test.mazes), 1), len(self.test.subjects), seed)
        inside = [cells(self.field, s.trial.xy[1:])[1] for s in self.test.showings]
        self.counts = {
            "scored": sum(int(i.sum()) for i in inside),
            "outside_field": sum(int((~i).sum()) for i in inside),
        }

    def of_agent(self, agent: Any) -> Estimate | None:
        """None if there is no test maze, or a kernel is needed and there is no other maze to fit it on."""
        if not self.counts["scored"] or not (hasattr(agent, "priority") or self.others):
            return None
        priority = (lambda step: agent.priority()) if hasattr(agent, "priority") else self._kernel_for(agent)
        return self._estimate(
            self._replay(agent, self.test.showings, lambda s, xy: bits_of(priority(s), self.field, xy))
        )

    def of_other_people(self) -> Estimate | None:
        """Predict each saccade by where other subjects went from nearby on the same maze."""
        if not (self.counts["scored"] and self.others and len(self.test.subjects) > 1):
            return None
        few = set(self.others.mazes[:12])
        tuning = self.others.where(lambda s: s.maze in few)
        options = [(reach, width) for reach in (1.5, 2.5, 4) for width in (1, 1.5, 2.5)]
        best = max(options, key=lambda option: np.nanmean(np.concatenate(self._borrowed(tuning, *option))))
        return self._estimate(self._borrowed(self.test, *best))

    def _borrowed(self, humans: Humans, reach: float, width: float) -> list[np.ndarray]:
        by_maze: dict[object, list[Showing]] = {}
        for showing in humans.showings:
            by_maze.setdefault(showing.maze, []).append(showing)
        results, area = [], len(self.field.grid) ** 2
        for showing in humans.showings:
            xy = showing.trial.xy
            others = [s.trial.xy for s in by_maze[showing.maze] if s.trial.subject != showing.trial.subject]
            starts, ends = (
                np.vstack([np.empty((0, 2)), *(o[part] for o in others)]) for part in (np.s_[:-1], np.s_[1:])
            )
            shift = xy[:-1, None] - starts  # half of a difference at the start is calibration, and stays
            near = -np.square(shift).sum(2) / (2 * reach**2)
            index, inside = cells(self.field, xy[1:])
            miss = np.square(self.field.grid[index][:, None] - ends - shift / 2).sum(2)
            density = np.zeros(len(inside))
            if others:
                lobes = [np.exp(-miss / (2 * w**2)) / (2 * np.pi * w**2) for w in (width, 3 * width)]
                density = (np.exp(near - logsumexp(near, 1, keepdims=True)) * (0.7 * lobes[0] + 0.28 * lobes[1])).sum(1)
            results.append(np.where(inside, np.log2(area * density + (0.02 if others else 1)), np.nan))
        return results

    def _kernel_for(self, agent: Any) -> Callable[[Step], np.ndarray]:
        chosen = np.random.default_rng(self.seed).permutation(len(self.others))[:_KERNEL_TRIALS]
        errors = self._replay(agent, [self.others.showings[i] for i in chosen], lambda s, xy: xy - s.proposal)
        kernel = Kernel.fit(np.concatenate(errors), self.field)
        return lambda step: kernel.priority(step.proposal, self.field)

    def _replay(self, agent: Any, showings: Sequence[Showing], read: Callable) -> list[np.ndarray]:
        return replay(agent, showings, self.fovea, read, self.seed)

    def _estimate(self, per_trial: list[np.ndarray]) -> Estimate:
        numbers = {item: i for items in (self.test.mazes, self.test.subjects) for i, item in enumerate(items)}
        places = np.array([(numbers[s.trial.subject], numbers[s.maze]) for s in self.test.showings])
        places, values = places.repeat([len(own) for own in per_trial], axis=0), np.concatenate(per_trial)
        inside = np.isfinite(values)
        return self.bootstrap.pooled(self.bootstrap.table(tuple(places[inside].T), values[inside]))
