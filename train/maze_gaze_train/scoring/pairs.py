"""Scores that compare two scanpaths: which pairs are compared, and the distance of each."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
import polars as pl
from more_itertools import map_reduce

from maze_gaze_env.scanpaths.metrics import METRICS
from maze_gaze_train.scoring.score import Kind, Score, Values
from maze_gaze_train.scoring.tables import Fixations, Tables

_MODEL_PAIRS = 6000  # of a trial and a run: enough that more would not move a mean
_PARTNERS = 20  # the most other trials that a person's trial is compared with


def pairwise_score(name: str, heading: str, sentence: str, digits: int, on_request: bool = True) -> Score:
    """The mean of the distance that `METRICS` has under this name."""

    def values(tables: Tables) -> Values:
        return Values([_distances(name, tables)])

    return Score(name, heading, sentence, False, digits, values, Kind.PAIRWISE, on_request)


def _distances(metric: str, tables: Tables) -> pl.DataFrame:
    people = tables.people
    assert people is not None
    if tables.own_repeats:
        theirs, own = _pairs_of_repeats(people)
    elif tables.is_people:
        theirs, own = _pairs_of_subjects(people)
    else:
        theirs, own = _pairs_with_a_model(people, tables.fixations)
    distances = METRICS[metric](people.scanpaths_of(theirs), tables.fixations.scanpaths_of(own), tables.field)
    columns = {"trial": theirs, "subject": people.subject[theirs], "maze": people.maze[theirs], "value": distances}
    if tables.is_people and not tables.own_repeats:
        columns["partner"] = people.subject[own]
    return pl.DataFrame(columns)


def _pairs_with_a_model(people: Fixations, model: Fixations) -> np.ndarray:
    """(2, pairs) trials. Each person's trial meets some of the runs on its maze, which take turns."""
    wanted = math.ceil(_MODEL_PAIRS / len(people.scanpaths))
    pairs = []
    for trials, runs in zip(people.trials_by_maze, model.trials_by_maze, strict=True):
        repeated = trials.repeat(min(wanted, len(runs)))
        pairs.append([repeated, np.resize(runs, len(repeated))])
    return np.concatenate(pairs, axis=1)


def _pairs_of_subjects(people: Fixations) -> np.ndarray:
    """Different people on one maze."""
    return _pairs_within(people, people.maze.tolist(), same_subject=False)


def _pairs_of_repeats(people: Fixations) -> np.ndarray:
    """One person's showings of one maze."""
    keys = list(zip(people.maze.tolist(), people.subject.tolist(), strict=True))
    return _pairs_within(people, keys, same_subject=True)


def _pairs_within(people: Fixations, keys: Sequence[Hashable], same_subject: bool) -> np.ndarray:
    """(2, pairs): trials that share a key. No trial is paired with itself."""
    rng = np.random.default_rng(0)
    found = []
    for trials in map_reduce(range(len(keys)), keys.__getitem__).values():
        pairs = np.array(trials)[np.column_stack(np.triu_indices(len(trials), 1))]
        subjects = people.subject[pairs]
        pairs = pairs[(subjects[:, 0] == subjects[:, 1]) == same_subject]
        most = _PARTNERS * len(trials) // 2
        found.append(pairs[rng.permutation(len(pairs))[:most]])
    return np.concatenate(found).T
