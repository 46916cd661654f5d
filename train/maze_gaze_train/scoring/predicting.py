"""Fills the table of predictions: people's trials on the test mazes are replayed, and each fixation scored."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_agents.core.durations import NextDuration, log_normal
from maze_gaze_agents.core.places import NextPlace
from maze_gaze_agents.observers.controls import Random
from maze_gaze_env.datasets import Humans, is_test_maze
from maze_gaze_train.scoring.inter_subject import inter_subject_bits
from maze_gaze_train.scoring.read_out import ReadOut, Saccades
from maze_gaze_train.scoring.sittings import Moment, Sittings
from maze_gaze_train.scoring.timing import log_duration

_READ_OUT_TRIALS = 200  # enough to fit twelve numbers
_TRIALS_WITH_MAPS = 50
_SACCADES_WITH_MAPS = 16  # of each


class Predictions(NamedTuple):
    table: pl.DataFrame
    """`trial`, `subject`, `maze`, `index`, `bits`, `gain` and `duration_bits`, for each of people's fixations."""
    maps: dict[int, list[np.ndarray]]
    """For a few of their trials, the chance of each pixel before each saccade."""


class _Baseline(NamedTuple):
    """What the blind model made of the test trials."""

    chances: list[np.ndarray]  # (saccades, y, x) at each moment of a replay
    bits: np.ndarray  # a row for each fixation


class Predicting:
    """`people` are scored, on their test mazes. What has to be fitted is fitted on `everyone`'s other mazes.

    Without a `blind` model there is no gain, and a read-out raises a uniform map.
    """

    def __init__(self, everyone: Humans, people: Humans, sittings: Sittings, blind: Adapter | None) -> None:
        self.people = people
        self.sittings = sittings
        self.field = sittings.field
        self.has_blind_model = blind is not None
        self._blind = Adapter(Random()) if blind is None else blind

        is_scored = [is_test_maze(each.maze) and len(each.trial.xy) > 1 for each in people.maze_trials]
        self._trial_numbers = np.flatnonzero(is_scored)
        self.test = people.take(self._trial_numbers)
        self.training = everyone.where(lambda each: not is_test_maze(each.maze) and len(each.trial.xy) > 1)
        self._some_training = self.training.sample(_READ_OUT_TRIALS, sittings.conditions.seed)

        self._lengths = np.array([len(each.trial.xy) for each in self.test.maze_trials], int)
        self._first_rows = self._lengths.cumsum() - self._lengths
        targets = np.vstack([np.empty((0, 2)), *(each.trial.xy[1:] for each in self.test.maze_trials)])
        _, inside = self.field.cells(targets)
        self.fixations_inside = int(inside.sum())
        self.fixations_outside = len(inside) - self.fixations_inside

    def run_blind_model(self) -> None:
        """Now, and not when it is first needed."""
        if self.fixations_inside:
            self._test_baseline  # noqa: B018

    def by_agent(self, agent: Adapter) -> Predictions | None:
        """None if there is no test maze, or a read-out is needed and there is no other maze to fit it on."""
        if not self.fixations_inside:
            return None
        if not agent.has_priority and not self.training:
            return None
        read_out = None if agent.has_priority else self._fit_read_out(agent)
        baseline = self._test_baseline

        bits, duration_bits = np.full((2, self._lengths.sum()), np.nan)
        maps: dict[int, list[np.ndarray]] = {}
        for number, moment in enumerate(self.sittings.replay(agent, self.test.maze_trials)):
            rows = self._first_rows[moment.trials] + moment.fixation
            if moment.duration_bits is not None:
                duration_bits[rows[moment.is_real]] = moment.duration_bits[moment.is_real]

            next_rows = rows[moment.has_next] + 1
            trials = moment.trials[moment.has_next]
            is_shown = np.isin(trials, self._trials_with_maps) & (moment.fixation < _SACCADES_WITH_MAPS)
            if read_out is None:
                place = self._next_place(moment)
                bits[next_rows] = place.bits(moment.following[moment.has_next])
                chances = place.chances[is_shown]
            else:
                saccades = _saccades(moment, baseline.chances[number])
                bits[next_rows] = baseline.bits[next_rows] + read_out.gain(saccades)
                chances = read_out.chances(Saccades(*(part[is_shown] for part in saccades)))
            for trial, own in zip(self._trial_numbers[trials[is_shown]].tolist(), chances, strict=True):
                maps.setdefault(trial, []).append(own.astype(np.float32))

        return Predictions(self._table(bits, duration_bits - self._log_normal_bits), maps)

    def by_other_subjects(self) -> Predictions | None:
        if not self.fixations_inside or not self.training or len(self.test.subjects) < 2:
            return None
        by_trial = inter_subject_bits(self.test, self.training, self.field)
        bits = np.concatenate([np.r_[np.nan, own] for own in by_trial])
        return Predictions(self._table(bits, np.nan), maps={})

    def _fit_read_out(self, agent: Adapter) -> ReadOut:
        moments = self.sittings.replay(agent, self._some_training.maze_trials)
        return ReadOut.fit(list(map(_saccades, moments, self._blind_chances_in_training, strict=True)), self.field)

    @cached_property
    def _blind_chances_in_training(self) -> list[np.ndarray]:
        moments = self.sittings.replay(self._blind, self._some_training.maze_trials)
        return [self._next_place(moment).chances.astype(np.float32) for moment in moments]

    @cached_property
    def _test_baseline(self) -> _Baseline:
        baseline = _Baseline([], np.full(self._lengths.sum(), np.nan))
        for moment in self.sittings.replay(self._blind, self.test.maze_trials):
            place = self._next_place(moment)
            baseline.chances.append(place.chances.astype(np.float32))
            next_rows = self._first_rows[moment.trials[moment.has_next]] + moment.fixation + 1
            baseline.bits[next_rows] = place.bits(moment.following[moment.has_next])
        return baseline

    def _next_place(self, moment: Moment) -> NextPlace:
        assert moment.priority is not None
        return NextPlace(moment.priority[moment.has_next], moment.gaze[moment.has_next], self.field)

    @cached_property
    def _log_normal_bits(self) -> np.ndarray | float:
        """Of each test fixation's duration. NaN if there is none outside the test mazes to fit on."""
        timing = log_duration(self.training)
        if timing is None:
            return np.nan
        seconds = np.concatenate([each.trial.duration_s for each in self.test.maze_trials])
        return NextDuration(np.tile(log_normal(*timing), (len(seconds), 1)), self.sittings.first_bin).bits(seconds)

    @cached_property
    def _trials_with_maps(self) -> np.ndarray:
        """One on each of the first mazes, from each subject in turn."""
        subjects, mazes = self.test.places
        chosen = []
        for maze in range(min(len(self.test.mazes), _TRIALS_WITH_MAPS)):
            on_maze = np.flatnonzero(mazes == maze)
            turns_to_wait = (subjects[on_maze] - maze) % len(self.test.subjects)
            chosen.append(on_maze[turns_to_wait.argmin()])
        return np.array(chosen)

    def _table(self, bits: np.ndarray, duration_bits: np.ndarray | float) -> pl.DataFrame:
        """A score is null for a trial's first place, outside the field, and for an unknown duration."""
        subjects, mazes = self.people.places
        trials = self._trial_numbers.repeat(self._lengths)
        columns = {
            "trial": trials,
            "subject": subjects[trials],
            "maze": mazes[trials],
            "index": np.arange(len(trials)) - self._first_rows.repeat(self._lengths),
            "bits": bits,
            "gain": bits - self._test_baseline.bits if self.has_blind_model else np.nan,
            "duration_bits": duration_bits,
        }
        return pl.DataFrame(columns).fill_nan(None)


def _saccades(moment: Moment, blind: np.ndarray) -> Saccades:
    rows = moment.has_next
    return Saccades(blind, moment.gaze[rows], moment.proposal[rows], moment.following[rows])
