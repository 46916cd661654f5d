"""One row for runs that differ only in their seed: the interquartile mean of their scores."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import trim_mean

from maze_gaze_train.scoring.bootstrap import RESAMPLES, Estimate
from maze_gaze_train.scoring.results import Row

_QUARTILE = 0.25


def rows_over_seeds(rows: Mapping[str, Row], settings: Mapping[str, dict[str, Any]], seed: int) -> dict[str, Row]:
    """`settings` are those on which each run's weights depend, by the name of its row."""
    groups: dict[str, dict[int, str]] = defaultdict(dict)  # names by seed
    for name, own in settings.items():
        if rows[name].scores:
            groups[json.dumps(own | {"seed": None}, sort_keys=True)].setdefault(own["seed"], name)

    found = {}
    for by_seed in groups.values():
        names = list(by_seed.values())
        if len(names) > 1:
            found[f"{names[0]} and {len(names) - 1} more, IQM"] = _over_seeds([rows[name] for name in names], seed)
    return found


def _over_seeds(rows: Sequence[Row], seed: int) -> Row:
    """Each resample of the mazes and subjects also draws its own seeds."""
    drawn = np.random.default_rng([seed, 11]).integers(len(rows), size=(len(rows), 1 + RESAMPLES))
    drawn[:, 0] = np.arange(len(rows))
    scores = {}
    for name in rows[0].scores:
        if all(name in row.scores for row in rows):
            by_seed = np.array([row.scores[name].values for row in rows])
            scores[name] = Estimate(trim_mean(np.take_along_axis(by_seed, drawn, 0), _QUARTILE))
    marks = dict.fromkeys(mark for row in rows for mark in row.marks)
    return Row(scores, marks=list(marks), fitted_parameters=rows[0].fitted_parameters)
