"""The benchmark's values as long tables for the user's own statistics, with names in place of numbers."""

from functools import reduce

import numpy as np
import polars as pl

from maze_gaze_env import Scanpaths
from maze_gaze_env.scanpaths import Trial
from maze_gaze_train.scoring.results import Results, Row
from maze_gaze_train.scoring.score import Kind
from maze_gaze_train.scoring.scores import SCORES
from maze_gaze_train.scoring.signatures import trial_measures
from maze_gaze_train.scoring.tables import Fixations

_OF_A_MAZE = ["maze", "maze_digest", "cells", "turns"]
_OF_A_FIXATION = ["x", "y", "duration_s", "bits", "gain", "duration_bits"]
_LABELS = {"agent": pl.String, "subject": pl.String, "trial": pl.String, "maze": pl.String, "maze_digest": pl.String}


def maze_names(results: Results) -> list[str]:
    """The stimulus that people's data first call each, or else its number from 1."""
    if results.humans is None:
        return [str(number + 1) for number in range(len(results.mazes))]
    names = {each.maze: each.trial.stimulus for each in reversed(results.humans.maze_trials)}
    return [names[maze] for maze in results.mazes]


def fixations_table(results: Results) -> pl.DataFrame:
    """A row for each agent and each of people's fixations that it was asked to predict."""
    schema = _LABELS | dict.fromkeys(["cells", "turns", "index"], pl.Int64) | dict.fromkeys(_OF_A_FIXATION, pl.Float64)
    parts = [pl.DataFrame(schema=schema)]
    if results.people is not None:
        cleaned = results.people.table.filter("kept")
        places = cleaned.select("trial", "x", "y", "duration_s", index=pl.int_range(pl.len()).over("trial"))
        for name, row in results.rows:
            if row.predictions is not None:
                table = row.predictions.table.join(places, on=["trial", "index"], maintain_order="left")
                parts.append(_named(_with_peoples_names(table, results), name, results).select(*schema))
    return pl.concat(parts)


def trials_table(results: Results) -> pl.DataFrame:
    """For each agent, a row for each of people's trials, each of its runs, and each scanpath drawn from it."""
    parts = [_named(part, name, results) for name, row in results.rows for part in _trials_of(row, results)]
    if not parts:
        return pl.DataFrame(schema=_LABELS)
    table = pl.concat(parts, how="diagonal_relaxed")
    first = ["agent", "gaze", "subject", "trial", *_OF_A_MAZE, "saccades", "seconds", "exit_distance"]
    return table.select(*first, *results.score_names_in(table.columns))


def scores_by(key: str, results: Results) -> pl.DataFrame:
    """Each score of each agent, on each "maze" or for each "subject"."""
    parts = []
    for name, row in results.rows:
        means = {score: values.by(key) for score, values in row.values.items()}
        columns = [own.rename({"value": score}) for score, own in means.items() if own is not None and len(own)]
        if columns:
            parts.append(_side_by_side(columns, key).with_columns(agent=pl.lit(name)))
    if not parts:
        return pl.DataFrame(schema={"agent": pl.String, key: pl.String})
    table = pl.concat(parts, how="diagonal")
    scores = results.score_names_in(table.columns)
    if key == "maze":
        return _with_the_mazes(table, results).select("agent", *_OF_A_MAZE, *scores)
    assert results.humans is not None
    return table.select("agent", _looked_up("subject", results.humans.subjects), *scores)


def simulated_scanpaths(results: Results) -> Scanpaths:
    """The agents' cleaned scanpaths, with each agent as a subject."""
    names = maze_names(results)
    stimuli = names if len(set(names)) == len(names) else [maze.digest for maze in results.mazes]
    trials = []
    for name, row in results.agents.items():
        if row.fixations is None:
            continue
        durations = row.fixations.table.filter("kept").group_by("trial", maintain_order=True).agg("duration_s")
        each = zip(row.fixations.scanpaths, row.fixations.maze, durations["duration_s"].to_list(), strict=True)
        for number, (xy, maze, listed) in enumerate(each):
            seconds = np.array(listed, float)
            trials.append(Trial(name, str(number + 1), stimuli[maze], xy, seconds.cumsum() - seconds, seconds))
    return Scanpaths.from_trials(trials, device="simulated", mazes=dict(zip(stimuli, results.mazes, strict=True)))


def _trials_of(row: Row, results: Results) -> list[pl.DataFrame]:
    of_people = []
    of_runs: list[pl.DataFrame] = []
    of_draws = of_runs if row.fixations is row.runs else []
    for score, values in row.values.items():
        by_trial = values.by_trial()
        if by_trial is None:
            continue
        is_a_persons = pl.col("subject").is_not_null()
        of_people.append(by_trial.filter(is_a_persons).select("trial", pl.col("value").alias(score)))
        of_the_agent = of_runs if SCORES[score].kind is Kind.TASK else of_draws
        of_the_agent.append(by_trial.filter(~is_a_persons).select("trial", pl.col("value").alias(score)))

    parts = []
    if results.people is not None and any(len(own) for own in of_people):
        parts.append(_with_peoples_names(_scored("person", results.people, of_people, results), results))
    if row.runs is not None:
        parts.append(_numbered(_scored("run", row.runs, of_runs, results)))
    if row.runs is not None and row.fixations is not None and row.fixations is not row.runs:
        parts.append(_numbered(_scored("drawn", row.fixations, of_draws, results)))
    return parts


def _scored(gaze: str, fixations: Fixations, scores: list[pl.DataFrame], results: Results) -> pl.DataFrame:
    table = _side_by_side([trial_measures(fixations, results.mazes), *scores], "trial")
    return table.with_columns(gaze=pl.lit(gaze))


def _side_by_side(tables: list[pl.DataFrame], key: str) -> pl.DataFrame:
    return reduce(lambda left, right: left.join(right, on=key, how="full", coalesce=True), tables).sort(key)


def _numbered(runs: pl.DataFrame) -> pl.DataFrame:
    return runs.with_columns((pl.col("trial") + 1).cast(pl.String), pl.col("subject").cast(pl.String))


def _with_peoples_names(table: pl.DataFrame, results: Results) -> pl.DataFrame:
    assert results.humans is not None
    trials = [each.trial.trial for each in results.humans.maze_trials]
    return table.with_columns(_looked_up("subject", results.humans.subjects), _looked_up("trial", trials))


def _named(table: pl.DataFrame, agent: str, results: Results) -> pl.DataFrame:
    return _with_the_mazes(table, results).with_columns(agent=pl.lit(agent))


def _with_the_mazes(table: pl.DataFrame, results: Results) -> pl.DataFrame:
    return table.with_columns(
        maze=_looked_up("maze", maze_names(results)),
        maze_digest=_looked_up("maze", results.maze_data.maze_digests),
        cells=_looked_up("maze", results.mazes.lengths.tolist()),
        turns=_looked_up("maze", results.mazes.turns.tolist()),
    )


def _looked_up(column: str, by_number: list[str] | list[int]) -> pl.Expr:
    return pl.lit(pl.Series(by_number)).gather(pl.col(column)).alias(column)
