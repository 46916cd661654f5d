"""A classifier two-sample test: can boosted trees tell a model's scanpaths from people's, on mazes new to them?"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.stats import ks_2samp

from maze_gaze_train.scoring.score import Average, Kind, Score, Values
from maze_gaze_train.scoring.summaries import OF_THE_MAZE, summaries
from maze_gaze_train.scoring.tables import Fixations, Tables

_FOLDS = 5
_FEWEST_MAZES = 3
_FEWEST_SCANPATHS = 20  # on each side
_MOST_TO_LEARN_FROM = 5000
_BANDS = 48
_GIVEAWAYS = 3


@dataclass(frozen=True)
class Giveaway:
    """A summary whose distribution differs."""

    summary: str
    people: float  # its median
    model: float
    accuracy: float  # of the best threshold on it alone


@dataclass(frozen=True)
class Verdict:
    uses_durations: bool
    giveaways: list[Giveaway]


def judge(tables: Tables) -> Values:
    people = tables.people
    assert people is not None
    uses_durations = people.has_durations and tables.fixations.has_durations
    table = summaries(people, tables.mazes, uses_durations)
    trials = people.per_trial(pl.lit(0))
    if tables.is_people:
        is_model = _half_of_each_maze(people)
    else:
        table = pl.concat([table, summaries(tables.fixations, tables.mazes, uses_durations)])
        trials = pl.concat([trials, tables.fixations.per_trial(pl.lit(0))])
        is_model = trials["subject"].is_null().to_numpy()

    maze = trials["maze"].to_numpy()
    has_both = np.isin(maze, np.intersect1d(maze[is_model], maze[~is_model]))
    table = table.filter(has_both)
    trials = trials.filter(has_both)
    is_model = is_model[has_both]
    maze = maze[has_both]
    if len(set(maze)) < _FEWEST_MAZES or np.bincount(is_model).min() < _FEWEST_SCANPATHS:
        return Values([trials.clear()])

    is_right = _guesses(_in_bands(table), is_model, maze) == is_model
    judged = trials.with_columns(value=is_right.astype(float))
    verdict = Verdict(uses_durations, _giveaways(table.drop(OF_THE_MAZE), is_model))
    return Values([judged.filter(~is_model), judged.filter(is_model)], Average.BALANCED, details=verdict)


def _guesses(features: np.ndarray, is_model: np.ndarray, maze: np.ndarray) -> np.ndarray:
    """Each from trees that never saw its maze. On every maze, people and the model weigh the same."""
    from sklearn.ensemble import HistGradientBoostingClassifier  # slow to import

    _, side_of_maze, counts = np.unique(2 * maze + is_model, return_inverse=True, return_counts=True)
    weights = counts.mean() / counts[side_of_maze]
    _, maze_number = np.unique(maze, return_inverse=True)
    fold_of = maze_number % _FOLDS

    rng = np.random.default_rng(0)
    guesses = np.empty(len(maze), bool)
    for fold in np.unique(fold_of):
        learnt = rng.permutation(np.flatnonzero(fold_of != fold))[:_MOST_TO_LEARN_FROM]
        trees = HistGradientBoostingClassifier(
            max_iter=60, learning_rate=0.15, max_depth=3, min_samples_leaf=5, random_state=0
        )
        trees.fit(features[learnt], is_model[learnt], weights[learnt])
        guesses[fold_of == fold] = trees.predict(features[fold_of == fold])
    return guesses


def _in_bands(table: pl.DataFrame) -> np.ndarray:
    """Each summary's rank, coarsened. The trees would do this themselves, for each fold and far more slowly."""
    return table.select((pl.all().rank("min") - 1) * _BANDS // pl.len()).to_numpy()


def _giveaways(table: pl.DataFrame, is_model: np.ndarray) -> list[Giveaway]:
    of_people = table.filter(~is_model).to_numpy()
    of_model = table.filter(is_model).to_numpy()
    accuracies = (1 + ks_2samp(of_people, of_model, method="asymp").statistic) / 2
    return [
        Giveaway(table.columns[i], np.median(of_people[:, i]), np.median(of_model[:, i]), accuracies[i])
        for i in np.argsort(-accuracies, kind="stable")[:_GIVEAWAYS]
    ]


def _half_of_each_maze(people: Fixations) -> np.ndarray:
    rng = np.random.default_rng(0)
    is_chosen = np.zeros(len(people.maze), bool)
    for trials in people.trials_by_maze:
        is_chosen[rng.permutation(trials)[::2]] = True
    return is_chosen


SCORE = Score(
    name="judge",
    heading="judge",
    sentence="How often a classifier tells the agent's scanpaths from people's, on mazes that it has not seen. "
    "At 0.5 it cannot, and at 1 it always does.",
    higher_is_better=False,
    digits=2,
    values=judge,
    kind=Kind.LIKENESS,
    needs=f"The judge needs {_FEWEST_MAZES} mazes, and {_FEWEST_SCANPATHS} scanpaths on each side",
)
