"""Intervals for any score's values, by resampling mazes and subjects.

The resamples depend on the seed alone, so all rows share them, and differences between rows are paired.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from maze_gaze_train.scoring.score import Average, Values

RESAMPLES = 1000
_GROUPS_AT_ONCE = 500  # there can be tens of thousands of pairs


@dataclass(frozen=True)
class Interval:
    """A score, and its 95% percentile interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """A score on the data as they are, followed by its value on each resample."""

    values: np.ndarray

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.values - other.values)

    @property
    def mean(self) -> float:
        return float(self.values[0])

    @property
    def interval(self) -> Interval:
        low, high = np.nanpercentile(self.values[1:], [2.5, 97.5]).tolist()
        return Interval(self.mean, min(low, self.mean), max(high, self.mean))


def estimate(values: Values, mazes: int, subjects: int, seed: int) -> Estimate | None:
    """For a benchmark of so many `mazes` and `subjects`. None if there is nothing to average."""
    terms = [term.drop_nulls("value") for term in values.terms]
    if any(term.is_empty() for term in terms):
        return None
    if values.among is None:
        resamples = Resamples(np.arange(mazes), np.arange(subjects), seed)
    else:
        own_mazes = values.among["maze"].unique(maintain_order=True)
        own_subjects = values.among["subject"].unique(maintain_order=True)
        resamples = Resamples(own_mazes.to_numpy(), own_subjects.to_numpy(), seed)

    match values.average:
        case Average.BY_SUBJECT:
            found = sum(resamples.by_subject(term) for term in terms)
        case Average.POOLED:
            found = sum(resamples.pooled(term) for term in terms)
        case Average.BY_MAZE:
            found = resamples.over_mazes(np.sum([resamples.on_each_maze(term) for term in terms], axis=0))
        case Average.BALANCED:
            found = resamples.over_mazes(np.mean([resamples.on_each_maze(term) for term in terms], axis=0))
    result = Estimate(np.asarray(found))
    return result if np.isfinite(result.mean) else None


class Resamples:
    """How often each resample holds each maze and each subject. Resample 0 holds each once."""

    def __init__(self, mazes: np.ndarray, subjects: np.ndarray, seed: int) -> None:
        rng = np.random.default_rng([seed, 7])
        self.mazes = _draw(mazes, rng)
        self.subjects = _draw(subjects, rng)

    def by_subject(self, term: pl.DataFrame) -> np.ndarray:
        total = np.zeros(len(self.mazes))
        weight = np.zeros(len(self.mazes))
        for held, sums, counts in self._groups(term):
            means = _ratio(self.mazes @ sums.T, self.mazes @ counts.T)
            total += np.nansum(held * means, axis=1)
            weight += np.sum(held, axis=1, where=np.isfinite(means))
        return _ratio(total, weight)

    def pooled(self, term: pl.DataFrame) -> np.ndarray:
        sums, counts = self._sums_on_each_maze(term)
        return _ratio(np.vecdot(sums, self.mazes), np.vecdot(counts, self.mazes))

    def on_each_maze(self, term: pl.DataFrame) -> np.ndarray:
        """(resamples, mazes) means, over each resample's subjects. NaN where they gave no value."""
        return _ratio(*self._sums_on_each_maze(term))

    def over_mazes(self, means: np.ndarray) -> np.ndarray:
        total = np.nansum(self.mazes * means, axis=1)
        return _ratio(total, np.sum(self.mazes, axis=1, where=np.isfinite(means)))

    def _sums_on_each_maze(self, term: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        all_sums = np.zeros(self.mazes.shape)
        all_counts = np.zeros(self.mazes.shape)
        for held, sums, counts in self._groups(term):
            all_sums += held @ sums
            all_counts += held @ counts
        return all_sums, all_counts

    def _groups(self, term: pl.DataFrame) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """A group is a subject, a pair of them, or a model. A few at a time, this yields how often each resample
        holds them (resamples, groups), and the sums and counts of their values (groups, mazes)."""
        members, group = _groups_of(term)
        places = group, term["maze"].to_numpy()
        shape = len(members), self.mazes.shape[1]
        sums = csr_array((term["value"].cast(float).to_numpy(), places), shape)
        counts = csr_array((np.ones(len(term)), places), shape)
        for start in range(0, len(members), _GROUPS_AT_ONCE):
            some = slice(start, start + _GROUPS_AT_ONCE)
            held = self.subjects[:, members[some]].prod(axis=2)
            yield held, sums[some].toarray(), counts[some].toarray()


def _draw(numbers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(1 + RESAMPLES, greatest number + 1): how often each of these mazes or subjects is drawn."""
    counts = np.zeros((1 + RESAMPLES, numbers.max(initial=0) + 1))
    n = len(numbers)
    if n > 0:
        counts[0, numbers] = 1
        counts[1:, numbers] = rng.multinomial(n, np.full(n, 1 / n), RESAMPLES)
    return counts


def _groups_of(term: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """(groups, 0 to 2): each group's subjects. And (rows,): each row's group."""
    columns = [name for name in ("subject", "partner") if name in term and not term[name].has_nulls()]
    if not columns or term.is_empty():
        return np.empty((1, 0), int), np.zeros(len(term), int)
    subjects = np.sort(term.select(columns).to_numpy(), axis=1)  # a pair is the same in either order
    possible = (subjects.max() + 1,) * len(columns)
    codes, group = np.unique(np.ravel_multi_index(tuple(subjects.T), possible), return_inverse=True)
    return np.column_stack(np.unravel_index(codes, possible)), group


def _ratio(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return np.divide(total, count, out=np.full(total.shape, np.nan), where=count > 0)
