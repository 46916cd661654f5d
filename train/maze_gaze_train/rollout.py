"""The one way that agents meet the environment, whether they look freely or follow a person."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from more_itertools import chunked

from maze_gaze_agents.registry import through
from maze_gaze_env import Field, Fovea, Maze, MazeSet
from maze_gaze_env.arrays import Observation, stack_padded
from maze_gaze_env.datasets.humans import MAX_FIXATIONS, Showing
from maze_gaze_env.field import EXIT_RADIUS
from maze_gaze_env.vector import MazeGazeVectorEnv

_PIXELS_AT_ONCE = 400_000  # 263 episodes at the default size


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
    guess: np.ndarray | None  # (n, steps, 2): the agent's own ball
    exit: np.ndarray  # (n, 2)

    def task_scores(self) -> dict[str, np.ndarray]:
        """Each (n,)."""
        on_exit = np.linalg.norm(self.gaze[:, 1:] - self.exit[:, None], axis=2) <= EXIT_RADIUS
        scores = {"success": on_exit[:, -1].astype(float), "reached": on_exit.any(1).astype(float)}
        if self.guess is not None:
            scores["ball_error"] = np.linalg.norm(self.guess - self.ball, axis=2).mean(1, dtype=float)
        return scores


def steps(
    agent: Any,
    mazes: MazeSet,
    fovea: Fovea,
    seed: int | Sequence[int],
    saccades: int | None = None,
    person: Person | None = None,
) -> Iterator[Step]:
    """Step the real environment, one episode on each maze."""
    # Separate seeds, or an agent could redraw the noise from its own.
    env_seed, agent_seed = np.random.SeedSequence(seed).generate_state(2).tolist()
    n, saccades = len(mazes), person.xy.shape[1] - 1 if person else saccades or Field(mazes.size).saccades
    env = MazeGazeVectorEnv(n, fovea=fovea, mazes=mazes, max_saccades=MAX_FIXATIONS if person else saccades)
    obs, _ = env.reset(seed=env_seed, options={"maze": mazes, "gaze": person.xy[:, 0] if person else None})
    told = {"mazes": mazes[np.arange(n)]} if getattr(agent, "privileged", False) else {}
    agent.reset(n, seed=agent_seed >> 1, **told)
    takes_duration = _takes_duration(agent)
    for t in range(saccades):
        if person and takes_duration and np.isfinite(person.seconds[:, t]).all():
            action = np.asarray(agent.act(obs, duration=person.seconds[:, t].copy()))
        else:
            action = np.asarray(agent.act(obs))
        if action.shape != (n, 2) or not np.isfinite(action).all():
            raise ValueError(f"act() must return finite actions of shape {(n, 2)}, got shape {action.shape}")
        yield Step(env, obs, env.to_pixels(action.clip(-1, 1)))
        obs = env.step(env.to_action(person.xy[:, t + 1]) if person else action)[0]


def rollout(agent: Any, mazes: Sequence[Maze], fovea: Fovea, seed: int = 0, saccades: int | None = None) -> Episodes:
    """One episode on each maze, each with noise of its own."""
    agent = through(agent, fovea)
    mazes, gaze, ball, guesses = MazeSet.of(mazes), [], [], []
    for rows in _batches(np.arange(len(mazes)), mazes):
        guess = []
        for step in steps(agent, mazes[rows], fovea, [seed, rows[0]], saccades):
            dynamics = step.env.dynamics
            if getattr(agent, "ball", None) is not None:
                guess.append(_checked_ball(agent.ball, len(rows)))
        gaze.append(dynamics.scanpath)
        ball.append(dynamics.track[:, 1:])
        guesses.append(guess)
    own = None
    if all(len(guess) == dynamics.settings.saccades for guess in guesses):  # a ball on only some steps has no score
        own = np.concatenate([np.stack(guess, 1) for guess in guesses])
    return Episodes(np.concatenate(gaze), np.concatenate(ball), own, mazes.paths[:, -1])


def replay(
    agent: Any, showings: Sequence[Showing], fovea: Fovea, read: Callable[[Step, np.ndarray], np.ndarray], seed: int = 0
) -> list[np.ndarray]:
    """Lead the agent through people's fixations. Before each saccade, call `read(step, next fixations)`.

    Returns, for each trial of k fixations, the k − 1 rows that `read` gave.
    """
    mazes, lengths = MazeSet.of([s.maze for s in showings]), np.array([len(s.trial.xy) for s in showings])
    results = [np.empty(0)] * len(showings)
    known = np.concatenate([s.trial.duration_s[np.isfinite(s.trial.duration_s)] for s in showings])
    typical = float(np.median(known)) if len(known) else np.nan  # a gap must not cost other trials their durations
    order = np.argsort(lengths, kind="stable")  # trials of like length share a batch
    for rows in _batches(order[lengths[order] > 1], mazes, share=4):
        trials = [showings[i].trial for i in rows]
        xy, seconds = stack_padded([t.xy for t in trials]), stack_padded([t.duration_s for t in trials])
        moments = steps(
            agent, mazes[rows], fovea, [seed, rows[0]], person=Person(xy, np.nan_to_num(seconds, nan=typical))
        )
        values = np.stack([read(step, xy[:, t + 1]) for t, step in enumerate(moments)], 1)
        for i, own in zip(rows, values, strict=True):
            results[i] = own[: lengths[i] - 1]
    return results


def _takes_duration(agent: Any) -> bool:
    parameters = inspect.signature(agent.act).parameters.values()
    return any(parameter.name == "duration" or parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


def _checked_ball(ball: Any, n: int) -> np.ndarray:
    pixels = np.array(ball, float)
    if pixels.shape != (n, 2):
        raise ValueError(f"the agent's ball must have shape {(n, 2)}, an (x, y) for each episode, not {pixels.shape}")
    if not np.isfinite(pixels).all():
        raise ValueError("the agent's ball holds NaN or infinity")
    return pixels


def _batches(rows: np.ndarray, mazes: MazeSet, share: int = 1) -> Iterator[np.ndarray]:
    return map(np.array, chunked(rows, max(1, _PIXELS_AT_ONCE // share // mazes.images[0].size)))
