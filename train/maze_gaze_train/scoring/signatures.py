"""Marks of how people solve mazes, measured on any row's cleaned scanpaths, with intervals."""

from typing import NamedTuple

import numpy as np
import polars as pl

from maze_gaze_env import MazeSet
from maze_gaze_train.scoring.behaviour import corner_depths
from maze_gaze_train.scoring.bootstrap import Estimate, Resamples
from maze_gaze_train.scoring.tables import Fixations, Tables

LOST = 10.0  # pixels from the exit
_FEWEST_MAZES = 4
_NO_SPREAD = 1e-9


class Signature(NamedTuple):
    heading: str
    sentence: str
    digits: int


SIGNATURES = {
    "saccades_per_cell": Signature("saccades a cell", "More saccades for each further cell of the solution.", 2),
    "saccades_per_turn": Signature("saccades a turn", "The same for each further turn, at an equal length.", 2),
    "ms_per_cell": Signature("ms a cell", "More milliseconds of fixation for each further cell.", 0),
    "ms_per_turn": Signature("ms a turn", "The same for each further turn, at an equal length.", 0),
    "corner_cutting": Signature("corner cutting", "How many pixels inside a bend the gaze passes it.", 2),
    "amplitude": Signature("amplitude", "A saccade's mean length, in pixels.", 1),
    "exit_distance": Signature("from the exit", "How many pixels from the exit a scanpath ends.", 1),
    "lost": Signature("lost", f"The share of scanpaths that end over {LOST:g} px from the exit.", 3),
    "agreement": Signature(
        "agreement",
        "The correlation, over mazes, of its number of saccades with people's. For people, of half with the rest.",
        2,
    ),
}


def signatures(tables: Tables, resamples: Resamples) -> dict[str, Estimate]:
    """Those that the row and the mazes allow."""
    fixations = tables.fixations
    mazes = tables.mazes
    trials = trial_measures(fixations, mazes)

    def on_each_maze(measure: str, among: pl.DataFrame = trials) -> np.ndarray:
        return resamples.on_each_maze(_term(among, measure))

    found = {}
    saccades = on_each_maze("saccades")
    found["saccades_per_cell"], found["saccades_per_turn"] = _slopes(saccades, mazes, resamples)
    if fixations.has_durations:
        found["ms_per_cell"], found["ms_per_turn"] = _slopes(1000 * on_each_maze("seconds"), mazes, resamples)

    listed = list(mazes)
    depths = [corner_depths(listed[maze], xy) for maze, xy in zip(fixations.maze, fixations.scanpaths, strict=True)]
    amplitudes = [np.hypot(*np.diff(xy, axis=0).T) for xy in fixations.scanpaths]
    found["corner_cutting"] = resamples.pooled(_one_row_each(trials, depths))
    found["amplitude"] = resamples.pooled(_one_row_each(trials, amplitudes))
    found["exit_distance"] = resamples.pooled(_term(trials, "exit_distance"))
    found["lost"] = resamples.pooled(trials.with_columns(value=pl.col("exit_distance") > LOST))

    if tables.is_people:
        is_even = pl.col("subject") % 2 == 0
        halves = [on_each_maze("saccades", trials.filter(half)) for half in (is_even, ~is_even)]
        found["agreement"] = _correlation(halves[0], halves[1], resamples)
    elif tables.people is not None:
        of_people = on_each_maze("saccades", trial_measures(tables.people, mazes))
        found["agreement"] = _correlation(saccades, of_people, resamples)
    return {name: Estimate(values) for name, values in found.items() if np.isfinite(values[0])}


def trial_measures(fixations: Fixations, mazes: MazeSet) -> pl.DataFrame:
    """`trial`, `subject`, `maze`, and after cleaning `saccades`, `seconds` and the last `exit_distance`."""
    seconds = pl.col("duration_s")
    by_trial = fixations.table.filter("kept").group_by("trial", maintain_order=True)
    trials = by_trial.agg(
        pl.col("subject", "maze").first(),
        saccades=pl.len() - 1,
        seconds=pl.when(seconds.is_not_null().all()).then(seconds.sum()),
    )
    ends = np.array([xy[-1] for xy in fixations.scanpaths])
    return trials.with_columns(exit_distance=np.linalg.norm(ends - mazes.paths[fixations.maze, -1], axis=1))


def _term(trials: pl.DataFrame, measure: str) -> pl.DataFrame:
    return trials.select("subject", "maze", value=measure).drop_nulls("value")


def _one_row_each(trials: pl.DataFrame, values: list[np.ndarray]) -> pl.DataFrame:
    trial_of_value = np.arange(len(values)).repeat([len(own) for own in values])
    return trials[trial_of_value].with_columns(value=np.concatenate(values))


def _slopes(means: np.ndarray, mazes: MazeSet, resamples: Resamples) -> np.ndarray:
    """(2, resamples): one regression of the `means` (resamples, mazes) on the solutions' cells and turns."""
    cells = np.broadcast_to(mazes.lengths, means.shape)
    turns = np.broadcast_to(mazes.turns, means.shape)
    covariances = _covariances(np.stack([cells, turns, means], 1), resamples)
    of_predictors = covariances[:, :2, :2]
    is_determined = np.linalg.det(np.nan_to_num(of_predictors)) > _NO_SPREAD

    slopes = np.full((len(means), 2), np.nan)
    slopes[is_determined] = np.linalg.solve(of_predictors[is_determined], covariances[is_determined, :2, 2:])[..., 0]
    return slopes.T


def _correlation(a: np.ndarray, b: np.ndarray, resamples: Resamples) -> np.ndarray:
    covariances = _covariances(np.stack([a, b], 1), resamples)
    variances = covariances[:, 0, 0] * covariances[:, 1, 1]
    return covariances[:, 0, 1] / np.sqrt(np.where(variances > _NO_SPREAD, variances, np.nan))


def _covariances(values: np.ndarray, resamples: Resamples) -> np.ndarray:
    """(resamples, k, k), over those mazes that have all their `values` (resamples, k, mazes). NaN if few have."""
    weights = resamples.mazes * np.isfinite(values).all(1)
    total = weights.sum(1, keepdims=True)
    shares = (weights / np.where(total >= _FEWEST_MAZES, total, np.nan))[:, None]
    known = np.nan_to_num(values)
    deviations = known - (shares * known).sum(2, keepdims=True)
    return (shares * deviations) @ deviations.mT
