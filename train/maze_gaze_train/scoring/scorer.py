"""Fills a row of the leaderboard: first its tables, then each score's values, then their intervals."""

from collections.abc import Collection
from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_agents.registry import Bundled, load_agent
from maze_gaze_env import MazeSet
from maze_gaze_env.datasets import Humans
from maze_gaze_env.task.fovea import as_fovea
from maze_gaze_train.rollout import Episodes, Motion, rollout
from maze_gaze_train.scoring.behaviour import describe
from maze_gaze_train.scoring.bootstrap import Resamples, estimate
from maze_gaze_train.scoring.conditions import Conditions
from maze_gaze_train.scoring.predicting import Predicting, Predictions
from maze_gaze_train.scoring.resampled import resampled_saccades
from maze_gaze_train.scoring.results import INTER_SUBJECT, MAZE_BLIND, OTHER_PEOPLE, OWN_REPEAT, RESAMPLED, Row
from maze_gaze_train.scoring.score import Kind
from maze_gaze_train.scoring.scores import SCORES
from maze_gaze_train.scoring.signatures import signatures
from maze_gaze_train.scoring.sittings import Sittings
from maze_gaze_train.scoring.tables import Fixations, Tables
from maze_gaze_train.scoring.task import was_trained_otherwise

_BLIND_MODELS_SIZE = 20
_LIKE_PEOPLE = (Kind.LIKENESS, Kind.PAIRWISE)
_INTER_SUBJECT_PARAMETERS = 2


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


def bundled_blind_model(size: int) -> Adapter | None:
    """If it can run."""
    if size == _BLIND_MODELS_SIZE and find_spec("torch"):
        return Adapter(load_agent(Bundled(MAZE_BLIND)))
    return None


class Scorer:
    """Scores the task alone."""

    subjects = 0

    def __init__(self, mazes: MazeSet, conditions: Conditions, metrics: Collection[str] = ()) -> None:
        self.mazes = mazes
        self.conditions = conditions
        self.fovea = as_fovea(conditions.fovea)
        self.scores = [score for score in SCORES.values() if score.name in metrics or not score.on_request]
        self.maze_of_run = np.arange(len(mazes)).repeat(conditions.runs)

    def agent_row(self, agent: Adapter) -> Row:
        conditions = self.conditions
        mazes = self.mazes[self.maze_of_run]
        episodes = rollout(agent, mazes, self.fovea, conditions.seed, conditions.saccades, Motion.of(vars(conditions)))
        row = self._task_row(agent, episodes)
        assert row.runs is not None
        return self._described(row, Tables(self.mazes, row.runs))

    def reference_rows(self, agent_names: Collection[str]) -> dict[str, Row]:
        return {}

    def scored(self, row: Row, tables: Tables, kinds: Collection[Kind]) -> Row:
        """`row`, with those scores of these kinds that the tables allow."""
        estimates = dict(row.scores)
        values = dict(row.values)
        for score in self.scores:
            if score.kind in kinds:
                own = score.values(tables)
                found = estimate(own, len(self.mazes), self.subjects, self.conditions.seed)
                if found is not None:
                    estimates[score.name] = found
                    values[score.name] = own
        return replace(row, scores=estimates, values=values)

    def _task_row(self, agent: Adapter, episodes: Episodes) -> Row:
        applies = {
            "privileged": agent.privileged,
            "fitted": bool(agent.fitted_on),
            "other_fovea": not agent.suits(self.fovea),
            "other_task": was_trained_otherwise(agent, vars(self.conditions)),
            "trained_on": bool(agent.trained_on) and any(maze.digest in agent.trained_on for maze in self.mazes),
        }
        runs = Fixations.of_episodes(episodes, self.maze_of_run, self.mazes)
        row = Row(marks=[mark for mark in applies if applies[mark]], runs=runs)
        if agent.fitted_on or agent.fitted_parameters is not None:
            row = replace(row, fitted_parameters=agent.fitted_parameters)
        return self.scored(row, Tables(self.mazes, runs), [Kind.TASK])

    def _described(self, row: Row, tables: Tables) -> Row:
        resamples = Resamples(np.arange(len(self.mazes)), np.arange(self.subjects), self.conditions.seed)
        found = signatures(tables, resamples)
        corner_cutting = found["corner_cutting"].mean if "corner_cutting" in found else None
        behaviour = describe(tables.fixations, row.runs, self.mazes, corner_cutting)
        return replace(row, fixations=tables.fixations, signatures=found, behaviour=behaviour)


class ScorerWithPeople(Scorer):
    """`people` are those of `everyone`'s trials on which all the agents can be compared."""

    def __init__(
        self, everyone: Humans, people: Humans, conditions: Conditions, metrics: Collection[str], blind: Adapter | None
    ) -> None:
        super().__init__(MazeSet.of(people.mazes), conditions, metrics)
        self.blind = blind
        self.people = Fixations.of_people(people)
        self.subjects = len(people.subjects)
        self.sittings = Sittings(everyone, people, conditions)
        self.predicting = Predicting(everyone, people, self.sittings, blind)

    def agent_row(self, agent: Adapter) -> Row:
        sittings = self.sittings
        row = self._task_row(agent, sittings.task_runs(agent))
        fixations = row.runs
        if agent.has_priority or agent.stops_by_itself or sittings.times(agent):
            scanpaths, seconds = map(list, zip(*sittings.draws(agent), strict=True))
            fixations = Fixations.of_scanpaths(scanpaths, self.maze_of_run, self.mazes, seconds=seconds)
        assert fixations is not None

        tables = Tables(self.mazes, fixations, self.people)
        row = self._described(self.scored(row, tables, _LIKE_PEOPLE), tables)
        row = self._with_predictions(row, self.predicting.by_agent(agent))
        applies = {
            "per_subject": bool(sittings.subjects_known_to(agent)),
            "read_out": "bits" in row.scores and not agent.has_priority,
            "timed": "judge" in row.scores and sittings.times(agent),
        }
        return replace(row, marks=row.marks + [mark for mark in applies if applies[mark]])

    def reference_rows(self, agent_names: Collection[str]) -> dict[str, Row]:
        """Those that the data allow."""
        people = Tables(self.mazes, self.people, self.people)
        others = self._described(self.scored(Row(), people, _LIKE_PEOPLE), people)
        if "judge" in others.scores and self.people.has_durations:
            others = replace(others, marks=["timed"])
        inter_subject = Row(fitted_parameters=_INTER_SUBJECT_PARAMETERS)
        rows = {
            OTHER_PEOPLE: others,
            OWN_REPEAT: self.scored(Row(), replace(people, own_repeats=True), [Kind.PAIRWISE]),
            INTER_SUBJECT: self._with_predictions(inter_subject, self.predicting.by_other_subjects()),
        }
        if self.predicting.training:
            rows[RESAMPLED] = self._resampled_saccades(self.predicting.training)
        if MAZE_BLIND not in agent_names and self.blind is not None:
            # Its other scores would be on mazes that it was fitted on.
            blind = Row(marks=["fitted"], fitted_parameters=self.blind.fitted_parameters)
            rows[MAZE_BLIND] = self._with_predictions(blind, self.predicting.by_agent(self.blind))
        return {name: row for name, row in rows.items() if row.scores or row.signatures}

    def _with_predictions(self, row: Row, predictions: Predictions | None) -> Row:
        if predictions is None:
            return row
        tables = Tables(self.mazes, self.people, self.people, predictions.table)
        return self.scored(replace(row, predictions=predictions), tables, [Kind.PREDICTION])

    def _resampled_saccades(self, training: Humans) -> Row:
        scanpaths = resampled_saccades(training, self.mazes, self.conditions.runs, self.conditions.seed)
        fixations = Fixations.of_scanpaths(scanpaths, self.maze_of_run, self.mazes)
        knows_the_exit = Row(marks=["privileged"])
        return self.scored(knows_the_exit, Tables(self.mazes, fixations, self.people), _LIKE_PEOPLE)
