"""One resampling of mazes and subjects, shared by every row so that differences are paired."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

RESAMPLES = 1000
_GROUPS_AT_ONCE = 500  # there can be tens of thousands of pairs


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


class Tally(NamedTuple):
    """Values summed by who gave them, a subject or a pair of subjects, and by maze."""

    members: np.ndarray  # (1 or 2, groups): each group's subjects
    total: csr_array  # (groups, mazes)
    number: csr_array  # how many values are in each total

    @property
    def means(self) -> np.ndarray:
        """(groups,), over all mazes."""
        return self.total.sum(1) / self.number.sum(1)


class Bootstrap:
    """How often each resample holds each maze and each subject. Row 0 holds each once."""

    def __init__(self, mazes: int, subjects: int, seed: int) -> None:
        rng = np.random.default_rng([seed, 7])
        self.mazes, self.subjects = (
            np.vstack([np.ones(n), rng.multinomial(n, np.full(n, 1 / n), RESAMPLES)]) for n in (mazes, max(subjects, 1))
        )

    def tally(self, subjects: Sequence[np.ndarray], mazes: np.ndarray, values: np.ndarray) -> Tally:
        """`subjects` is one array that says who gave each value, or two for pairs, in either order."""
        possible = (self.subjects.shape[1],) * len(subjects)
        codes, groups = np.unique(np.ravel_multi_index(tuple(np.sort(subjects, 0)), possible), return_inverse=True)
        shape = len(codes), self.mazes.shape[1]
        total, count = (csr_array((x, (groups, mazes)), shape, float) for x in (values, np.ones(len(values))))
        return Tally(np.array(np.unravel_index(codes, possible)), total, count)

    def over_mazes(self, values: np.ndarray) -> Estimate:
        """The mean of `values`, (mazes,) or (resamples + 1, mazes), leaving out NaN."""
        return Estimate(_ratio(*_weighted_sums(values, self.mazes)))

    def over_groups(self, tally: Tally) -> Estimate:
        """The mean over each subject's or pair's values, and then over those."""
        sums = np.zeros((2, len(self.mazes)))
        for weights, cells in self._stretches(tally):
            sums += _weighted_sums(_ratio(*(self.mazes @ cells.mT)), weights)
        return Estimate(_ratio(*sums))

    def pooled(self, tally: Tally) -> Estimate:
        """The mean over all values, whoever gave them."""
        return Estimate(_ratio(*(self._sums_by_maze(tally) * self.mazes).sum(2)))

    def per_maze(self, tally: Tally) -> np.ndarray:
        """(resamples + 1, mazes): the mean over all values on each maze."""
        return _ratio(*self._sums_by_maze(tally))

    def _sums_by_maze(self, tally: Tally) -> np.ndarray:
        return sum((weights @ cells for weights, cells in self._stretches(tally)), np.zeros((2, *self.mazes.shape)))

    def _stretches(self, tally: Tally) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A few groups at a time: how often each resample holds them, and their totals and counts by maze."""
        for start in range(0, tally.members.shape[1], _GROUPS_AT_ONCE):
            some = slice(start, start + _GROUPS_AT_ONCE)
            cells = np.array([tally.total[some].toarray(), tally.number[some].toarray()])
            yield self.subjects[:, tally.members[:, some]].prod(1), cells


def _ratio(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return np.divide(total, count, out=np.full(total.shape, np.nan), where=count > 0)


def _weighted_sums(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A weighted mean's numerator and denominator, leaving out NaN."""
    weights = weights * np.isfinite(values)
    return (np.nan_to_num(values) * weights).sum(1), weights.sum(1)
