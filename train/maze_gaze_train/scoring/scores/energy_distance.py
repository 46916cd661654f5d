"""On each maze: 2·E d(model, person) − E d(model, model′) − E d(person, person′)."""

from functools import lru_cache

import numpy as np
import polars as pl

from maze_gaze_env import Field
from maze_gaze_env.scanpaths.metrics import rms_distances
from maze_gaze_train.scoring.score import Average, Kind, Score, Values
from maze_gaze_train.scoring.tables import Fixations, Tables


def energy_distance(tables: Tables) -> Values:
    people = tables.people
    assert people is not None
    if tables.is_people:
        to_model, within_model = _with_the_rest_as_model(people, tables.field)
    else:
        to_model, within_model = _with_a_model(people, tables.fixations, tables.field)

    across = people.per_trial(pl.lit(0)).with_columns(value=2 * to_model)
    within = pl.DataFrame({"maze": np.arange(len(within_model)), "value": -within_model}, nan_to_null=True)
    between = _between_people(people, tables.field).with_columns(-pl.col("value"))
    return Values([across, within, between], Average.BY_MAZE)


def _with_a_model(people: Fixations, model: Fixations, field: Field) -> tuple[np.ndarray, np.ndarray]:
    """The mean d from each person's trial to the runs on its maze, and between each maze's runs."""
    to_model = np.zeros(len(people.scanpaths))
    within_model = []
    for trials, runs in zip(people.trials_by_maze, model.trials_by_maze, strict=True):
        own = model.scanpaths_of(runs)
        to_model[trials] = _d(own, people.scanpaths_of(trials), field).mean(0)
        pairs = len(own) * (len(own) - 1)
        within_model.append(_d(own, own, field).sum() / pairs)
    return to_model, np.array(within_model)


def _with_the_rest_as_model(people: Fixations, field: Field) -> tuple[np.ndarray, np.ndarray]:
    """Leave one subject out at a time. Sampling aside, the distance is then 0 by construction."""
    to_rest = np.zeros(len(people.scanpaths))
    within_rest = np.full(len(people.trials_by_maze), np.nan)
    for maze, trials in enumerate(people.trials_by_maze):
        subjects = people.subject[trials]
        if len(set(subjects)) < 3:
            continue
        scanpaths = people.scanpaths_of(trials)
        same_subject = subjects[:, None] == subjects
        totals = np.sum(_d(scanpaths, scanpaths, field), axis=1, where=~same_subject)
        pairs = np.sum(~same_subject, axis=1)
        to_rest[trials] = totals / pairs

        # A subject's pairs are in the grand total twice, once from each end.
        totals_without = totals.sum() - 2 * totals @ same_subject
        pairs_without = pairs.sum() - 2 * pairs @ same_subject
        within_rest[maze] = np.mean(totals_without / pairs_without)
    return to_rest, within_rest


@lru_cache(maxsize=1)  # it is the same for every row of a benchmark
def _between_people(people: Fixations, field: Field) -> pl.DataFrame:
    """d for each two different people's trials on one maze."""
    parts = []
    for maze, trials in enumerate(people.trials_by_maze):
        subjects = people.subject[trials]
        scanpaths = people.scanpaths_of(trials)
        a, b = np.nonzero(subjects[:, None] < subjects)
        distances = _d(scanpaths, scanpaths, field)[a, b]
        columns = {"subject": subjects[a], "partner": subjects[b], "maze": np.full(len(a), maze), "value": distances}
        parts.append(pl.DataFrame(columns))
    return pl.concat(parts)


def _d(a: list[np.ndarray], b: list[np.ndarray], field: Field) -> np.ndarray:
    return rms_distances(a, b, fixations=field.saccades + 1)


SCORE = Score(
    name="energy_distance",
    heading="energy",
    sentence="How far the spread of the agent's scanpaths is from the spread of people's, in pixels. It is 0 only "
    "if the agent looks where people look, in their order, and varies as much as they do.",
    higher_is_better=False,
    digits=2,
    values=energy_distance,
    kind=Kind.LIKENESS,
    needs="Energy distance needs two subjects on one maze",
)
