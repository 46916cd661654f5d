"""One resampling of mazes and subjects, shared by every row so that differences are paired."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A score on the data as they are, followed by its value on each resample."""

    values: np.ndarray

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.values - other.values)

    @property
    def mean(self) -> float:
        return float(self.values[0])

    def to_json(self) -> dict[str, float]:
        """The score and its 95% percentile interval."""
        low, high = np.nanpercentile(self.values[1:], [2.5, 97.5]).tolist()
        return {"mean": self.mean, "low": min(low, self.mean), "high": max(high, self.mean)}


class Bootstrap:
    """How often each resample holds each maze and each subject. Row 0 holds each once."""

    def __init__(self, mazes: int, subjects: int, seed: int) -> None:
        rng = np.random.default_rng([seed, 7])
        self.mazes, self.subjects = (
            np.vstack([np.ones(n), rng.multinomial(n, np.full(n, 1 / n), RESAMPLES)]) for n in (mazes, max(subjects, 1))
        )

    def table(self, places: Sequence[np.ndarray], values: np.ndarray) -> np.ndarray:
        """The sum and the count of `values` in each cell. `places` are subjects, if any, and then mazes."""
        shape = (*[self.subjects.shape[1]] * (len(places) - 1), self.mazes.shape[1])
        cells = np.ravel_multi_index(tuple(places), shape)
        sums = [np.bincount(cells, weights, np.prod(shape)) for weights in (values, np.ones(len(values)))]
        return np.reshape(sums, (2, *shape))

    def over_mazes(self, values: np.ndarray) -> Estimate:
        """The mean of `values`, (mazes,) or (resamples + 1, mazes), leaving out NaN."""
        return Estimate(_weighted_mean(values, self.mazes))

    def over_subjects(self, table: np.ndarray) -> Estimate:
        """The mean over each subject's trials, then over subjects."""
        return Estimate(_weighted_mean(_ratio(*(table @ self.mazes.T)).T, self.subjects))

    def over_pairs(self, table: np.ndarray) -> Estimate:
        """The mean over what each pair of subjects shares, then over pairs."""
        pairs = np.nonzero(table[1].any(2))
        means = _ratio(*(table[:, pairs[0], pairs[1]] @ self.mazes.T)).T
        return Estimate(_weighted_mean(means, self.subjects[:, pairs[0]] * self.subjects[:, pairs[1]]))

    def pooled(self, table: np.ndarray) -> Estimate:
        """The mean over all values, whoever gave them."""
        return Estimate(_ratio(*((self.subjects @ table) * self.mazes).sum(2)))

    def per_maze(self, table: np.ndarray) -> np.ndarray:
        """(resamples + 1, mazes): the mean over all subjects' values, or over all pairs'."""
        if table.ndim == 3:
            return _ratio(*(self.subjects @ table))
        by_first = (self.subjects[:, [i]] * (self.subjects @ table[:, i]) for i in range(table.shape[1]))
        return _ratio(*sum(by_first, np.zeros(())))


def _ratio(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return np.divide(total, count, out=np.full(total.shape, np.nan), where=count > 0)


def _weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = weights * np.isfinite(values)
    return _ratio((np.nan_to_num(values) * weights).sum(1), weights.sum(1))
