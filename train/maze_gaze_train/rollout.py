"""The one way that agents meet the environment, whether they look freely or follow a person."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from more_itertools import chunked

from maze_gaze_agents.core.adapter import Adapter, adapted
from maze_gaze_agents.interface import AgentLike
from maze_gaze_env import Field, Fovea, Maze, MazeSet
from maze_gaze_env.support.arrays import Observation, stack_padded
from maze_gaze_env.task.field import BALL_SPEED, EXIT_RADIUS
from maze_gaze_env.vector import MazeGazeVectorEnv

if TYPE_CHECKING:  # this needs the lab extra, and `play` does not
    from maze_gaze_env.datasets.humans import MazeTrial

_PIXELS_AT_ONCE = 400_000  # 263 episodes at the default size
_REPLAY_PIXELS_AT_ONCE = 100_000  # fewer, since a batch lasts as long as its longest trial
_NO_TRIAL_IS_LONGER = 1000  # saccades


class Motion(NamedTuple):
    """The settings of `gym.make` that say how the ball and the eye move."""

    ball_speed: float = BALL_SPEED
    turn_cost: float = 0.0
    motor_noise: float = 0.0

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Motion:
        return cls(**{name: settings[name] for name in cls._fields if name in settings})

    @property
    def exact(self) -> Motion:
        """For a gaze that is put in its place."""
        return self._replace(motor_noise=0)


PAPERS_MOTION = Motion()


class Step(NamedTuple):
    """A moment of an episode, just after the agent has chosen and before the gaze moves."""

    env: MazeGazeVectorEnv
    obs: Observation
    proposal: np.ndarray  # (n, 2) pixels: where the agent wants to look


@dataclass(frozen=True)
class Episodes:
    """n episodes, in pixels."""

    gaze: np.ndarray  # (n, steps + 1, 2), from the entrance on
    ball: np.ndarray  # (n, steps, 2)
    guess: np.ndarray | None  # (n, steps, 2): the agent's own ball, if it has one at every step
    exit: np.ndarray  # (n, 2)

    @classmethod
    def of(cls, agent: Adapter, batches: Iterable[Iterator[Step]]) -> Episodes:
        """Run each batch to its end."""
        gazes = []
        balls = []
        exits = []
        guesses: list[list[np.ndarray | None]] = []  # by batch and step
        for batch in batches:
            guesses.append([])
            for step in batch:
                dynamics = step.env.dynamics
                guesses[-1].append(agent.ball())
            gazes.append(dynamics.scanpath)
            balls.append(dynamics.track[:, 1:])
            exits.append(dynamics.mazes.paths[:, -1])

        guess = None
        if all(ball is not None for batch in guesses for ball in batch):
            guess = np.concatenate([np.array(batch).swapaxes(0, 1) for batch in guesses])
        return cls(np.concatenate(gazes), np.concatenate(balls), guess, np.concatenate(exits))

    def take(self, rows: np.ndarray) -> Episodes:
        guess = None if self.guess is None else self.guess[rows]
        return Episodes(self.gaze[rows], self.ball[rows], guess, self.exit[rows])

    @property
    def on_exit(self) -> np.ndarray:
        """(n, steps + 1)"""
        return np.linalg.norm(self.gaze - self.exit[:, None], axis=2) <= EXIT_RADIUS

    @property
    def ball_errors(self) -> np.ndarray | None:
        """(n, steps)"""
        if self.guess is None:
            return None
        return np.linalg.norm(self.guess - self.ball, axis=2)


class Viewing:
    """An agent in the real environment, with an episode on each maze. It is told the same whoever moves the gaze.

    If `is_open_ended`, episodes may outlast the budget of `saccades`, and the observed time then stays at 1.
    """

    def __init__(
        self,
        agent: Adapter,
        mazes: MazeSet,
        fovea: Fovea,
        seed: int | Sequence[int],
        saccades: int | None,
        motion: Motion,
        *,
        is_open_ended: bool = False,
        first_gaze: np.ndarray | None = None,
        subjects: Sequence[str | None] | None = None,
    ) -> None:
        self.agent = agent
        self.budget = Field(mazes.size).saccades if saccades is None else saccades
        longest = _NO_TRIAL_IS_LONGER if is_open_ended else self.budget
        self.env = MazeGazeVectorEnv(len(mazes), fovea=fovea, mazes=mazes, max_saccades=longest, **motion._asdict())

        # Separate seeds, or an agent could redraw the noise from its own.
        env_seed, agent_seed = np.random.SeedSequence(seed).generate_state(2).tolist()
        self.obs, _ = self.env.reset(seed=env_seed, options={"maze": mazes, "gaze": first_gaze})
        self.saccades_made = 0
        agent.reset(mazes, agent_seed >> 1, self.env.dynamics.settings.ball, subjects)

    def act(self, duration: np.ndarray | None = None) -> Step:
        self._action = self.agent.act(self.obs, duration)
        return Step(self.env, self.obs, proposal=self.env.to_pixels(self._action.clip(-1, 1)))

    def move(self, to: np.ndarray | None = None) -> None:
        """To these (n, 2) pixels, or else where the agent chose."""
        self.obs, *_ = self.env.step(self._action if to is None else self.env.to_action(to))
        self.saccades_made += 1
        self.obs["time"][:] = min(self.saccades_made / self.budget, 1)

    def steps(self, duration: Callable[[Viewing], np.ndarray | None] | None = None) -> Iterator[Step]:
        """Let the agent spend the budget. `duration` gives each fixation's seconds."""
        for _ in range(self.budget):
            yield self.act(None if duration is None else duration(self))
            self.move()


def steps(
    agent: AgentLike | Adapter,
    mazes: MazeSet,
    fovea: Fovea,
    seed: int | Sequence[int],
    saccades: int | None = None,
    motion: Motion = PAPERS_MOTION,
) -> Iterator[Step]:
    """Step the real environment, one episode on each maze."""
    return Viewing(adapted(agent), mazes, fovea, seed, saccades, motion).steps()


def free_runs(
    agent: AgentLike | Adapter, mazes: MazeSet, fovea: Fovea, seed: int, saccades: int | None, motion: Motion
) -> Iterator[Iterator[Step]]:
    """The steps of one batch of `mazes` after another."""
    for rows in _batches(np.arange(len(mazes)), mazes, _PIXELS_AT_ONCE):
        yield steps(agent, mazes[rows], fovea, [seed, rows[0]], saccades, motion)


def rollout(
    agent: AgentLike | Adapter,
    mazes: Sequence[Maze],
    fovea: Fovea,
    seed: int = 0,
    saccades: int | None = None,
    motion: Motion = PAPERS_MOTION,
) -> Episodes:
    """One episode on each maze, each with noise of its own."""
    agent = adapted(agent).through(fovea)
    return Episodes.of(agent, free_runs(agent, MazeSet.of(mazes), fovea, seed, saccades, motion))


class Recorded(NamedTuple):
    """People's trials, for the gaze to follow whatever the agent does. A shorter one repeats its last fixation."""

    mazes: MazeSet
    xy: np.ndarray  # (n, k, 2)
    seconds: np.ndarray  # (n, k), NaN where unknown

    @classmethod
    def of(cls, maze_trials: Sequence[MazeTrial]) -> Recorded:
        return cls(
            MazeSet.of([each.maze for each in maze_trials]),
            stack_padded([each.trial.xy for each in maze_trials]),
            stack_padded([each.trial.duration_s for each in maze_trials]),
        )

    def following(self, index: int) -> np.ndarray:
        """(n, 2): the fixations after those of this index."""
        return self.xy.take(index + 1, axis=1, mode="clip")

    def duration(self, index: int, typical: float) -> np.ndarray | None:
        """As an agent is told it. One trial's missing duration must not cost the rest of the batch theirs."""
        if np.isnan(typical):
            return None
        return np.nan_to_num(self.seconds[:, index], nan=typical)


def replay(
    agent: AgentLike | Adapter,
    maze_trials: Sequence[MazeTrial],
    fovea: Fovea,
    read: Callable[[Step, np.ndarray], np.ndarray],
    seed: int = 0,
    motion: Motion = PAPERS_MOTION,
    *,
    with_the_last: bool = False,
) -> list[np.ndarray]:
    """Lead the agent through people's trials. Before each saccade, call `read(step, next fixations)`.

    Returns, for each trial of k fixations, the k − 1 rows that `read` gave; or `with_the_last`, all k.
    """
    mazes = MazeSet.of([each.maze for each in maze_trials])
    counts = np.array([len(each.trial.xy) for each in maze_trials])
    if not with_the_last:
        counts -= 1
    by_length = np.argsort(counts, kind="stable")
    typical_seconds = median_duration(maze_trials)

    results = [np.empty(0)] * len(maze_trials)
    for rows in _batches(by_length[counts[by_length] > 0], mazes, _REPLAY_PIXELS_AT_ONCE):
        recorded = Recorded.of([maze_trials[row] for row in rows])
        viewing = Viewing(
            adapted(agent),
            recorded.mazes,
            fovea,
            [seed, rows[0]],
            None,
            motion.exact,
            is_open_ended=True,
            first_gaze=recorded.xy[:, 0],
        )
        values = []
        for index in range(counts[rows].max()):
            step = viewing.act(recorded.duration(index, typical_seconds))
            values.append(read(step, recorded.following(index)))
            viewing.move(recorded.following(index))
        for row, own in zip(rows, np.stack(values, axis=1), strict=True):
            results[row] = own[: counts[row]]
    return results


def median_duration(maze_trials: Sequence[MazeTrial]) -> float:
    """NaN if none is known."""
    seconds = np.concatenate([each.trial.duration_s for each in maze_trials])
    known = seconds[np.isfinite(seconds)]
    return float(np.median(known)) if len(known) else np.nan


def episodes_in(pixels: int, mazes: MazeSet) -> int:
    return max(1, pixels // mazes.images[0].size)


def _batches(rows: np.ndarray, mazes: MazeSet, pixels: int) -> Iterator[np.ndarray]:
    return map(np.array, chunked(rows, episodes_in(pixels, mazes)))
