"""The one way that agents meet the environment, whether they look freely or follow a person."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from more_itertools import chunked

from maze_gaze_agents.core.adapter import Adapter, adapted
from maze_gaze_agents.interface import AgentLike
from maze_gaze_env import Fovea, Maze, MazeSet
from maze_gaze_env.support.arrays import Observation, stack_padded
from maze_gaze_env.task.field import BALL_SPEED, EXIT_RADIUS
from maze_gaze_env.vector import MazeGazeVectorEnv

if TYPE_CHECKING:  # these need the lab extra, and `play` does not
    from maze_gaze_env.datasets.humans import MazeTrial
    from maze_gaze_env.scanpaths import Trial

_PIXELS_AT_ONCE = 400_000  # 263 episodes at the default size
_REPLAY_PIXELS_AT_ONCE = 100_000  # fewer, since a batch lasts as long as its longest trial
_REPLAY_SACCADES = 1000  # a budget that no person's trial reaches


class Motion(NamedTuple):
    """The settings of `gym.make` that say how the ball and the eye move."""

    ball_speed: float = BALL_SPEED
    turn_cost: float = 0.0
    motor_noise: float = 0.0

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Motion":
        return cls(**{name: settings[name] for name in cls._fields if name in settings})


PAPERS_MOTION = Motion()


class Step(NamedTuple):
    """A moment of an episode, just after the agent has chosen and before the gaze moves."""

    env: MazeGazeVectorEnv
    obs: Observation
    proposal: np.ndarray  # (n, 2) pixels: where the agent wants to look


class Person(NamedTuple):
    """Fixations for the gaze to follow, whatever the agent does."""

    xy: np.ndarray  # (n, k, 2)
    seconds: np.ndarray  # (n, k), all NaN if unknown


@dataclass(frozen=True)
class Episodes:
    """n episodes, in pixels."""

    gaze: np.ndarray  # (n, steps + 1, 2), from the entrance on
    ball: np.ndarray  # (n, steps, 2)
    guess: np.ndarray | None  # (n, steps, 2): the agent's own ball, if it has one at every step
    exit: np.ndarray  # (n, 2)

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


def steps(
    agent: AgentLike | Adapter,
    mazes: MazeSet,
    fovea: Fovea,
    seed: int | Sequence[int],
    saccades: int | None = None,
    person: Person | None = None,
    motion: Motion = PAPERS_MOTION,
) -> Iterator[Step]:
    """Step the real environment, one episode on each maze."""
    agent = adapted(agent)
    if person is None:
        env = MazeGazeVectorEnv(len(mazes), fovea=fovea, mazes=mazes, max_saccades=saccades, **motion._asdict())
        first_gaze = None
        saccades = env.dynamics.settings.saccades
    else:
        as_recorded = motion._replace(motor_noise=0)._asdict()
        env = MazeGazeVectorEnv(len(mazes), fovea=fovea, mazes=mazes, max_saccades=_REPLAY_SACCADES, **as_recorded)
        first_gaze = person.xy[:, 0]
        saccades = person.xy.shape[1] - 1

    # Separate seeds, or an agent could redraw the noise from its own.
    env_seed, agent_seed = np.random.SeedSequence(seed).generate_state(2).tolist()
    obs, _ = env.reset(seed=env_seed, options={"maze": mazes, "gaze": first_gaze})
    agent.reset(mazes, seed=agent_seed >> 1, ball=env.dynamics.settings.ball)

    for t in range(saccades):
        duration = None
        if person is not None and np.isfinite(person.seconds[:, t]).all():
            duration = person.seconds[:, t]
        action = agent.act(obs, duration)
        yield Step(env, obs, proposal=env.to_pixels(action.clip(-1, 1)))
        if person is not None:
            action = env.to_action(person.xy[:, t + 1])
        obs, *_ = env.step(action)


def free_runs(
    agent: AgentLike | Adapter, mazes: MazeSet, fovea: Fovea, seed: int, saccades: int | None, motion: Motion
) -> Iterator[Iterator[Step]]:
    """The steps of one batch of `mazes` after another."""
    for rows in _batches(np.arange(len(mazes)), mazes, _PIXELS_AT_ONCE):
        yield steps(agent, mazes[rows], fovea, [seed, rows[0]], saccades, motion=motion)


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
    mazes = MazeSet.of(mazes)
    gazes = []
    balls = []
    guesses: list[list[np.ndarray | None]] = []  # by batch and step
    for batch in free_runs(agent, mazes, fovea, seed, saccades, motion):
        guesses.append([])
        for step in batch:
            dynamics = step.env.dynamics
            guesses[-1].append(agent.ball())
        gazes.append(dynamics.scanpath)
        balls.append(dynamics.track[:, 1:])

    guess = None
    if all(ball is not None for batch in guesses for ball in batch):
        guess = np.concatenate([np.array(batch).swapaxes(0, 1) for batch in guesses])
    return Episodes(np.concatenate(gazes), np.concatenate(balls), guess, exit=mazes.paths[:, -1])


def replay(
    agent: AgentLike | Adapter,
    maze_trials: Sequence["MazeTrial"],
    fovea: Fovea,
    read: Callable[[Step, np.ndarray], np.ndarray],
    seed: int = 0,
    motion: Motion = PAPERS_MOTION,
) -> list[np.ndarray]:
    """Lead the agent through people's trials. Before each saccade, call `read(step, next fixations)`.

    Returns, for each trial of k fixations, the k − 1 rows that `read` gave.
    """
    trials = [maze_trial.trial for maze_trial in maze_trials]
    mazes = MazeSet.of([maze_trial.maze for maze_trial in maze_trials])
    lengths = np.array([len(trial.xy) for trial in trials])
    by_length = np.argsort(lengths, kind="stable")
    with_saccades = by_length[lengths[by_length] > 1]
    typical_seconds = _median_duration(trials)

    results = [np.empty(0)] * len(trials)
    for rows in _batches(with_saccades, mazes, _REPLAY_PIXELS_AT_ONCE):
        xy = stack_padded([trials[row].xy for row in rows])
        seconds = stack_padded([trials[row].duration_s for row in rows])
        # One trial's missing duration must not cost the rest of the batch theirs.
        person = Person(xy, np.nan_to_num(seconds, nan=typical_seconds))
        moments = steps(agent, mazes[rows], fovea, [seed, rows[0]], person=person, motion=motion)
        values = np.stack([read(step, xy[:, t + 1]) for t, step in enumerate(moments)], axis=1)
        for row, own in zip(rows, values, strict=True):
            results[row] = own[: lengths[row] - 1]
    return results


def _median_duration(trials: Sequence["Trial"]) -> float:
    """NaN if none is known."""
    seconds = np.concatenate([trial.duration_s for trial in trials])
    known = seconds[np.isfinite(seconds)]
    return float(np.median(known)) if len(known) else np.nan


def _batches(rows: np.ndarray, mazes: MazeSet, pixels: int) -> Iterator[np.ndarray]:
    episodes = max(1, pixels // mazes.images[0].size)
    return map(np.array, chunked(rows, episodes))
