"""What a score is: words for the reader, and a function from the tables to values by subject and maze."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import polars as pl

from maze_gaze_train.scoring.tables import Tables


class Average(Enum):
    BY_SUBJECT = auto()
    """The mean of each subject's or pair's values, and then of those. A model counts as one subject."""
    POOLED = auto()
    """The mean of all values, whoever gave them."""
    BY_MAZE = auto()
    """On each maze the sum of the terms' means, and then the mean of those."""


@dataclass(frozen=True)
class Values:
    terms: Sequence[pl.DataFrame]
    """Usually one. Each has `maze` and `value`; `subject` if people gave the values; and `partner` if pairs did."""
    average: Average = Average.BY_SUBJECT
    among: pl.DataFrame | None = None
    """Its `maze` and `subject` are those to resample. By default, all of the benchmark's."""


class Kind(Enum):
    """Which rows of the leaderboard have a score."""

    TASK = auto()
    """Agents, and other people."""
    LIKENESS = auto()
    """With people only. Also resampled saccades."""
    PAIRWISE = auto()
    """As `LIKENESS`. Also each subject's own repeats."""
    PREDICTION = auto()
    """Those with a table of predictions."""


@dataclass(frozen=True)
class Score:
    name: str
    heading: str
    sentence: str
    higher_is_better: bool
    digits: int
    values: Callable[[Tables], Values]
    """A row for which this has no values goes without the score."""
    kind: Kind = Kind.TASK
    on_request: bool = False
    """Whether it is left out unless `metrics` names it."""
    needs: str | None = None
    """A footnote, for when no row has the score."""
