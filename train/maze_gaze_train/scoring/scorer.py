"""Fills a row of the leaderboard: first its tables, then each score's values, then their intervals."""

from collections.abc import Collection
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import polars as pl

from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_agents.registry import Bundled, load_agent
from maze_gaze_env import MazeSet
from maze_gaze_env.datasets import Humans
from maze_gaze_env.task.fovea import as_fovea
from maze_gaze_train.rollout import Episodes, Motion, rollout
from maze_gaze_train.scoring.behaviour import describe
from maze_gaze_train.scoring.bootstrap import estimate
from maze_gaze_train.scoring.predicting import Predicting
from maze_gaze_train.scoring.resampled import resampled_saccades
from maze_gaze_train.scoring.results import MAZE_BLIND, OTHER_PEOPLE, Conditions, Row
from maze_gaze_train.scoring.score import Kind
from maze_gaze_train.scoring.scores import SCORES
from maze_gaze_train.scoring.tables import Fixations, Tables
from maze_gaze_train.scoring.task import was_trained_otherwise

_BLIND_MODELS_SIZE = 20


def task_values(episodes: Episodes, mazes: MazeSet) -> dict[str, np.ndarray]:
    """The values of each score that needs no people, for an episode on each maze."""
    tables = Tables(mazes, Fixations.of_episodes(episodes, np.arange(len(mazes)), mazes))
    found = {}
    for score in SCORES.values():
        if score.kind is Kind.TASK and not score.on_request:
            values = score.values(tables).terms[0]["value"].drop_nulls()
            if len(values):
                found[score.name] = values.cast(float).to_numpy()
    return found


class Scorer:
    """Without people, only the task is scored."""

    def __init__(
        self,
        mazes: MazeSet,
        conditions: Conditions,
        metrics: Collection[str] = (),
        predicting: Predicting | None = None,
    ) -> None:
        self.mazes = mazes
        self.conditions = conditions
        self.fovea = as_fovea(conditions.fovea)
        self.scores = [score for score in SCORES.values() if score.name in metrics or not score.on_request]
        self.maze_of_run = np.arange(len(mazes)).repeat(conditions.runs)
        self.predicting = predicting
        self.people = None if predicting is None else Fixations.of_people(predicting.people)
        self.subjects = 0 if predicting is None else len(predicting.people.subjects)

    def agent_row(self, agent: Adapter) -> Row:
        conditions = self.conditions
        mazes = self.mazes[self.maze_of_run]
        episodes = rollout(agent, mazes, self.fovea, conditions.seed, conditions.saccades, Motion.of(vars(conditions)))
        fixations = Fixations.of_episodes(episodes, self.maze_of_run, self.mazes)
        if self.predicting is None:
            row = self.row(Tables(self.mazes, fixations), [Kind.TASK])
        else:
            row = self.row(Tables(self.mazes, fixations, self.people, self.predicting.by_agent(agent)), list(Kind))
        applies = {
            "privileged": agent.privileged,
            "fitted": bool(agent.fitted_on),
            "kernel": "bits" in row.scores and not agent.has_priority,
            "other_fovea": not agent.suits(self.fovea),
            "other_task": was_trained_otherwise(agent, vars(conditions)),
            "trained_on": bool(agent.trained_on) and any(maze.digest in agent.trained_on for maze in self.mazes),
        }
        marks = [mark for mark in applies if applies[mark]]
        return replace(row, marks=marks, behaviour=describe(fixations, self.mazes), fixations=fixations)

    def reference_rows(self, agent_names: Collection[str]) -> dict[str, Row]:
        """Those that the data allow."""
        if self.predicting is None or self.people is None:
            return {}
        people = Tables(self.mazes, self.people, self.people)
        others = self.row(replace(people, predictions=self.predicting.by_other_subjects()), list(Kind))
        rows = {
            OTHER_PEOPLE: replace(others, behaviour=describe(self.people, self.mazes)),
            "own repeat": self.row(replace(people, own_repeats=True), [Kind.PAIRWISE]),
        }
        if self.predicting.training:
            rows["resampled saccades"] = self._resampled_saccades(self.predicting.training)
        if MAZE_BLIND not in agent_names and self.mazes.size == _BLIND_MODELS_SIZE and find_spec("torch"):
            # The baseline for information gain. Its other scores would be on mazes that it was fitted on.
            predictions = self.predicting.by_agent(Adapter(load_agent(Bundled(MAZE_BLIND))))
            blind = self.row(replace(people, predictions=predictions), [Kind.PREDICTION])
            rows[MAZE_BLIND] = replace(blind, marks=["fitted"])
        return {name: row for name, row in rows.items() if row.scores}

    def row(self, tables: Tables, kinds: Collection[Kind]) -> Row:
        estimates = {}
        by_subject = {}
        for score in self.scores:
            if score.kind not in kinds or (score.kind is Kind.PREDICTION and tables.predictions is None):
                continue
            values = score.values(tables)
            found = estimate(values, len(self.mazes), self.subjects, self.conditions.seed)
            if found is None:
                continue
            estimates[score.name] = found
            if score.kind is Kind.PAIRWISE:
                by_subject[score.name] = self._means_by_subject(values.terms[0])
        return Row(estimates, by_subject=by_subject)

    def _resampled_saccades(self, training: Humans) -> Row:
        scanpaths = resampled_saccades(training, self.mazes, self.conditions.runs, self.conditions.seed)
        fixations = Fixations.of_scanpaths(scanpaths, self.maze_of_run, self.mazes)
        row = self.row(Tables(self.mazes, fixations, self.people), [Kind.LIKENESS, Kind.PAIRWISE])
        return replace(row, marks=["privileged"])  # it knows the exit

    def _means_by_subject(self, values: pl.DataFrame) -> np.ndarray:
        """(subjects,), or for pairs of them (subjects, subjects). NaN where there is no value."""
        keys = ["subject"]
        if "partner" in values:
            keys.append("partner")
            swapped = values.rename({"subject": "partner", "partner": "subject"})
            values = pl.concat([values, swapped], how="diagonal")
        means = values.group_by(keys).agg(pl.col("value").mean())
        found = np.full([self.subjects] * len(keys), np.nan)
        found[tuple(means[key].to_numpy() for key in keys)] = means["value"].to_numpy()
        return found
