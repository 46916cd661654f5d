"""What a score is: words for the reader, and a function from the tables to values by subject and maze."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import polars as pl

from maze_gaze_train.scoring.tables import Tables

_MEAN = pl.col("value").cast(pl.Float64).mean()


class Average(Enum):
    BY_SUBJECT = auto()
    """The mean of each subject's or pair's values, and then of those. A model counts as one subject."""
    POOLED = auto()
    """The mean of all values, whoever gave them."""
    BY_MAZE = auto()
    """On each maze the sum of the terms' means, and then the mean of those."""
    BALANCED = auto()
    """On each maze the mean of the terms' means, and then the mean of those."""


@dataclass(frozen=True)
class Values:
    terms: Sequence[pl.DataFrame]
    """Usually one. Each has `maze` and `value`; `subject` if people gave the values; `partner` if pairs did; and
    `trial` if each value is one trial's."""
    average: Average = Average.BY_SUBJECT
    among: pl.DataFrame | None = None
    """Its `maze` and `subject` are those to resample. By default, all of the benchmark's."""
    details: Any = None
    """A dataclass of what else was found, for `results.json`."""

    def by_trial(self) -> pl.DataFrame | None:
        """`trial`, `subject`, `maze` and `value`. None if the values are not trials'."""
        if "trial" not in self.terms[0]:
            return None
        of_trials = pl.concat(term for term in self.terms if "trial" in term).drop_nulls("value")
        table = of_trials.group_by("trial", "subject", "maze", maintain_order=True).agg(_MEAN)
        for term in self.terms:
            if "trial" not in term:  # it adds the same to all of a maze's trials
                added = term.group_by("maze").agg(added=_MEAN)
                table = table.join(added, on="maze", maintain_order="left")
                table = table.with_columns(pl.col("value") + pl.col("added")).drop("added")
        return table

    def by(self, key: str) -> pl.DataFrame | None:
        """The mean `value` of each "maze" or "subject"."""
        table = self.by_trial() if self.average is Average.BY_MAZE else pl.concat(self.terms, how="diagonal")
        if table is None or key not in table:
            return None
        if self.average is Average.BALANCED and key == "maze":
            table = pl.concat(term.group_by(key).agg(_MEAN) for term in self.terms)
        return table.drop_nulls([key, "value"]).group_by(key).agg(_MEAN)


class Kind(Enum):
    """Which rows of the leaderboard have a score."""

    TASK = auto()
    """Agents, by their own actions."""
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


def prediction_score(name: str, heading: str, sentence: str, needs: str | None = None) -> Score:
    """The mean of this column of the predictions, over all fixations."""

    def values(tables: Tables) -> Values:
        predictions = tables.predictions
        assert predictions is not None
        return Values([predictions.select("trial", "subject", "maze", value=name)], Average.POOLED, among=predictions)

    return Score(name, heading, sentence, True, 2, values, Kind.PREDICTION, needs=needs)
