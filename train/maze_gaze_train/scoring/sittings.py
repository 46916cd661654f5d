"""Every way in which an agent is run beside people: on the task, by draws from its densities, and in replays.

They are made alike, so that one model earns all the scores. Each has batches of one size in a random order, the same
clock, and durations if people have them.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from more_itertools import chunked

from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_agents.core.durations import NextDuration
from maze_gaze_agents.core.places import NextPlace
from maze_gaze_env import Field, MazeSet
from maze_gaze_env.datasets import Humans
from maze_gaze_env.datasets.humans import MazeTrial
from maze_gaze_env.task.field import EXIT_RADIUS
from maze_gaze_env.task.fovea import as_fovea
from maze_gaze_train.rollout import Episodes, Motion, Recorded, Viewing, episodes_in, median_duration
from maze_gaze_train.scoring.conditions import Conditions
from maze_gaze_train.scoring.timing import first_duration_bin, log_duration

_PIXELS_AT_ONCE = 153_000  # 100 episodes at the default size
_BUDGETS_TO_STOP_IN = 4  # an agent that stops by itself may take this many times the usual saccades


class Drawn(NamedTuple):
    """A model's scanpath."""

    xy: np.ndarray  # (k, 2)
    seconds: np.ndarray  # (k,), NaN if it gives no durations


class Moment(NamedTuple):
    """One fixation of some replayed trials, just after the agent has acted."""

    trials: np.ndarray  # (n,) their places among those replayed
    fixation: int  # its index
    is_real: np.ndarray  # (n,) False past a trial's end, and for a row that only fills the batch
    has_next: np.ndarray  # (n,) the same for the fixation after it
    gaze: np.ndarray  # (n, 2)
    following: np.ndarray  # (n, 2)
    proposal: np.ndarray  # (n, 2)
    priority: np.ndarray | None
    duration_bits: np.ndarray | None  # (n,) log₂ of the chance that it gave this fixation's duration


class Sittings:
    """Each free run borrows from a person's trial on its maze: her name, and for draws her first fixation."""

    def __init__(self, everyone: Humans, people: Humans, conditions: Conditions) -> None:
        self.conditions = conditions
        training = everyone.outside_test_mazes()
        self._training_digests = training.digests_by_subject()
        self._subjects = people.subjects
        self.mazes = MazeSet.of(people.mazes)
        self.field = Field(self.mazes.size)
        self.maze_of_run = np.arange(len(self.mazes)).repeat(conditions.runs)
        self.batch = min(episodes_in(_PIXELS_AT_ONCE, self.mazes), len(self.maze_of_run))
        self.lenders = _lenders(people, conditions.runs, np.random.default_rng([conditions.seed, 13]))

        usual = everyone if log_duration(training) is None else training
        self.typical_seconds = median_duration(usual.maze_trials)
        self.is_timed = bool(np.isfinite(self.typical_seconds))
        durations = [each.trial.duration_s for each in usual.maze_trials]
        self._first_seconds = np.nan_to_num([own[0] for own in durations], nan=self.typical_seconds)
        self._any_seconds = np.nan_to_num(np.concatenate(durations), nan=self.typical_seconds)
        self.first_bin = first_duration_bin(everyone)

    def subjects_known_to(self, agent: Adapter) -> set[str]:
        """One who has trials outside the test mazes, and none that it was fitted to, is only a namesake."""
        known = set()
        for subject in agent.subjects.keys() & self._subjects:
            fitted_to = set(agent.subjects[subject])
            at_hand = set(self._training_digests.get(subject, ()))
            if not fitted_to or not at_hand or fitted_to & at_hand:
                known.add(subject)
        return known

    def times(self, agent: Adapter) -> bool:
        return self.is_timed and agent.has_durations

    def task_runs(self, agent: Adapter) -> Episodes:
        """By its own actions, from the entrance, within the budget."""
        rng = np.random.default_rng([self.conditions.seed, 17])
        batches = list(self._batches(rng.permutation(len(self.lenders)), rng))
        viewings = (self._viewing(agent, [self.lenders[run] for run in runs], runs) for runs, _ in batches)
        episodes = Episodes.of(agent, (each.steps(lambda viewing: self._duration(viewing, rng)) for each in viewings))
        _, first_rows = np.unique(np.concatenate([runs for runs, _ in batches]), return_index=True)
        return episodes.take(first_rows)

    def draws(self, agent: Adapter) -> list[Drawn]:
        """A scanpath for each run. Whatever the agent has a density for is drawn from that."""
        rng = np.random.default_rng([self.conditions.seed, 19])
        found: dict[int, Drawn] = {}
        for runs, _ in self._batches(rng.permutation(len(self.lenders)), rng):
            found |= zip(runs.tolist(), self._draw_batch(agent, runs, rng), strict=True)
        return [found[run] for run in range(len(self.lenders))]

    def replay(self, agent: Adapter, maze_trials: Sequence[MazeTrial]) -> Iterator[Moment]:
        """The batches depend on the trials alone, so all agents' moments match."""
        rng = np.random.default_rng([self.conditions.seed, 23])
        lengths = np.array([len(each.trial.xy) for each in maze_trials])
        for trials, is_own in self._batches(np.argsort(-lengths, kind="stable"), rng):
            shown = [maze_trials[trial] for trial in trials]
            recorded = Recorded.of(shown)
            viewing = self._viewing(agent, shown, trials, is_open_ended=True, is_led=True)
            for index in range(lengths[trials].max()):
                duration_bits = None
                if self.times(agent):
                    duration_bits = self._next_duration(viewing).bits(recorded.seconds[:, index])
                step = viewing.act(recorded.duration(index, self.typical_seconds))
                agent.stop_chance()  # as in a draw
                yield Moment(
                    trials=trials,
                    fixation=index,
                    is_real=is_own & (index < lengths[trials]),
                    has_next=is_own & (index + 1 < lengths[trials]),
                    gaze=recorded.xy[:, index],
                    following=recorded.following(index),
                    proposal=step.proposal,
                    priority=agent.priority() if agent.has_priority else None,
                    duration_bits=duration_bits,
                )
                viewing.move(recorded.following(index))

    def _draw_batch(self, agent: Adapter, runs: np.ndarray, rng: np.random.Generator) -> list[Drawn]:
        """A scanpath ends where cleaning would cut it, or where the agent stops."""
        lenders = [self.lenders[run] for run in runs]
        viewing = self._viewing(agent, lenders, runs, is_open_ended=True, is_led=agent.has_priority)
        dynamics = viewing.env.dynamics
        most_saccades = viewing.budget * (_BUDGETS_TO_STOP_IN if agent.stops_by_itself else 1)

        lengths = np.zeros(len(runs), int)
        goes_on = np.ones(len(runs), bool)
        gazes = []
        seconds = []
        while True:
            gaze = dynamics.gaze.astype(float)
            duration = self._duration(viewing, rng)
            viewing.act(duration)
            stops = rng.random(len(runs)) < agent.stop_chance()
            gazes.append(gaze)
            seconds.append(duration if self.times(agent) else np.full(len(runs), np.nan))

            lengths += goes_on
            on_exit = np.linalg.norm(gaze - dynamics.exits, axis=1) <= EXIT_RADIUS
            goes_on &= ~(stops | on_exit)
            if not goes_on.any() or viewing.saccades_made == most_saccades:
                break
            viewing.move(NextPlace(agent.priority(), gaze, self.field).draw(rng) if agent.has_priority else None)

        by_run = zip(np.stack(gazes, 1), np.array(seconds).T, lengths, strict=True)
        return [Drawn(xy[:length], own[:length]) for xy, own, length in by_run]

    def _viewing(
        self,
        agent: Adapter,
        maze_trials: Sequence[MazeTrial],
        numbers: np.ndarray,
        is_open_ended: bool = False,
        is_led: bool = False,
    ) -> Viewing:
        """An agent with no priority begins its own scanpaths on the entrance, and so its replays too."""
        conditions = self.conditions
        motion = Motion.of(vars(conditions))
        known = self.subjects_known_to(agent)
        first_gaze = None
        if is_led and agent.has_priority:
            first_gaze = np.array([each.trial.xy[0] for each in maze_trials])
        return Viewing(
            agent,
            MazeSet.of([each.maze for each in maze_trials]),
            as_fovea(conditions.fovea),
            [conditions.seed, numbers[0]],
            conditions.saccades,
            motion.exact if is_led else motion,
            is_open_ended=is_open_ended,
            first_gaze=first_gaze,
            subjects=[each.trial.subject if each.trial.subject in known else None for each in maze_trials],
        )

    def _duration(self, viewing: Viewing, rng: np.random.Generator) -> np.ndarray | None:
        """From the agent's density, or else from people's."""
        if not self.is_timed:
            return None
        if viewing.agent.has_durations:
            return self._next_duration(viewing).draw(rng)
        return rng.choice(self._any_seconds if viewing.saccades_made else self._first_seconds, self.batch)

    def _next_duration(self, viewing: Viewing) -> NextDuration:
        return NextDuration(viewing.agent.duration_priority(viewing.obs), self.first_bin)

    def _batches(self, numbers: np.ndarray, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each batch's numbers, and which of them are not repeats that fill it."""
        for some in chunked(numbers, self.batch):
            order = rng.permutation(self.batch)
            yield np.resize(some, self.batch)[order], order < len(some)


def _lenders(people: Humans, runs: int, rng: np.random.Generator) -> list[MazeTrial]:
    """`runs` trials for each maze in turn. Those on it take turns."""
    _, maze_of_trial = people.places
    on_each_maze = (np.flatnonzero(maze_of_trial == maze) for maze in range(len(people.mazes)))
    return [people.maze_trials[trial] for own in on_each_maze for trial in np.resize(rng.permutation(own), runs)]
