"""Numbers that sum up each cleaned scanpath, for the judge."""

import numpy as np
import polars as pl

from maze_gaze_agents.core.durations import DURATIONS, bin_of
from maze_gaze_env import MazeSet
from maze_gaze_train.scoring.tables import Fixations

_PLACES = (
    "saccade length",
    "change of direction",
    "obliqueness",
    "rightward step",
    "downward step",
    "distance from the path",
    "offset from the path to the right",
    "offset from the path downward",
    "change in the offset from the path",
    "cells gained",
)
_DURATION = "duration"
_STATISTICS = {
    "mean {}": pl.Expr.mean,
    "spread of {}": pl.Expr.std,
    "least {}": pl.Expr.min,
    "greatest {}": pl.Expr.max,
    "first {}": lambda values: values.drop_nulls().first(),
    "last {}": pl.Expr.last,
}
OF_THE_MAZE = ("cells", "turns")


def summaries(fixations: Fixations, mazes: MazeSet, with_durations: bool) -> pl.DataFrame:
    """A row for each trial, and a column for each summary, named for a reader. Each starts on the entrance."""
    measures = [*_PLACES, _DURATION] if with_durations else _PLACES
    columns = {
        name.format(measure): statistic(pl.col(measure))
        for measure in measures
        for name, statistic in _STATISTICS.items()
    }
    saccades = pl.len() - 1
    cells = pl.col("cells").first()
    columns |= {
        "number of saccades": saccades,
        "saccades a cell": saccades / cells,
        "share of saccades that go back": (pl.col("cells gained") < 0).mean(),
        "distance travelled, for each cell": pl.col("saccade length").sum() / cells,
        "last distance from the exit": pl.col("from the exit").last(),
        "distance from the exit before the last saccade": pl.col("from the exit").shift().last(),
        "cells": cells,
        "turns": pl.col("turns").first(),
    }
    if with_durations:
        columns["seconds in all"] = pl.col(_DURATION).sum()
    by_trial = _measures(fixations, mazes).group_by("trial", maintain_order=True)
    return by_trial.agg(**columns).drop("trial").cast(pl.Float64).fill_null(0)


def _measures(fixations: Fixations, mazes: MazeSet) -> pl.DataFrame:
    """A row for each fixation. What has to do with a saccade is null for the first."""
    cleaned = fixations.table.filter("kept")
    maze = cleaned["maze"].to_numpy()
    is_first = cleaned["index"].to_numpy()[:, None] == 0
    paths = mazes.paths[maze].astype(np.float32)
    xy = np.where(is_first, paths[:, 0], cleaned.select("x", "y").to_numpy())

    def change(values: np.ndarray) -> np.ndarray:
        return np.where(is_first, np.nan, values - np.roll(values, 1, axis=0))

    cell, offset = _from_the_path(xy, paths)
    offset_after_a_saccade = np.where(is_first, np.nan, offset)
    dx, dy = change(xy).T
    direction = np.arctan2(dy, dx)
    turn = change(direction[:, None])[:, 0]
    columns = {
        "trial": cleaned["trial"],
        "saccade length": np.hypot(dx, dy),
        "change of direction": np.degrees(np.arccos(np.cos(turn))),
        "obliqueness": abs(np.sin(2 * direction)),
        "rightward step": dx,
        "downward step": dy,
        "distance from the path": np.linalg.norm(offset_after_a_saccade, axis=1),
        "offset from the path to the right": offset_after_a_saccade[:, 0],
        "offset from the path downward": offset_after_a_saccade[:, 1],
        "change in the offset from the path": np.linalg.norm(change(offset), axis=1),
        "cells gained": change(cell[:, None])[:, 0],
        "from the exit": np.linalg.norm(xy - paths[:, -1], axis=1),
        _DURATION: _as_binned(cleaned["duration_s"].to_numpy()),
        "cells": mazes.lengths[maze],
        "turns": mazes.turns[maze],
    }
    return pl.DataFrame(columns).fill_nan(None)


def _from_the_path(xy: np.ndarray, paths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest cell's place along each path, and the offset from that cell."""
    offsets = xy[:, None].astype(np.float32) - paths
    cell = np.vecdot(offsets, offsets).argmin(1)
    return cell, offsets[np.arange(len(xy)), cell]


def _as_binned(seconds: np.ndarray) -> np.ndarray:
    """A tracker's clock ticks, and a model's does not. That must not give it away."""
    return np.where(seconds > 0, DURATIONS[bin_of(seconds)], np.nan)
