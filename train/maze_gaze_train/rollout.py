"""The one way that agents meet the environment, whether they look freely or follow a person."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from maze_gaze_agents.agent import Observation
from maze_gaze_env import Fovea, Maze, MazeSet
from maze_gaze_env.datasets.humans import MAX_FIXATIONS, Showing
from maze_gaze_env.field import EXIT_RADIUS
from maze_gaze_env.settings import MAX_SACCADES
from maze_gaze_env.vector import MazeGazeVectorEnv

_PIXELS_AT_ONCE = 400_000  # 263 episodes at the default size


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
    person: tuple[np.ndarray, np.ndarray] | None = None,
) -> Iterator[Step]:
    """Step the real environment, one episode on each maze.

    `person` is fixations (n, k, 2) and durations (n, k). The gaze then follows those, whatever the agent does.
    """
    # Separate seeds, or an agent could redraw the noise from its own.
    env_seed, agent_seed = np.random.SeedSequence(seed).generate_state(2).tolist()
    n, budget = len(mazes), MAX_SACCADES if person is None else MAX_FIXATIONS
    env = MazeGazeVectorEnv(n, fovea=fovea, size=mazes.size, max_saccades=budget)
    obs, _ = env.reset(seed=env_seed, options={"maze": mazes, "gaze": person and person[0][:, 0]})
    told = {"mazes": mazes[np.arange(n)]} if getattr(agent, "privileged", False) else {}
    agent.reset(n, seed=agent_seed >> 1, **told)
    timed = {"duration", "kwargs"} & set(inspect.signature(agent.act).parameters)
    for t in range(budget if person is None else person[0].shape[1] - 1):
        known = person and timed and np.isfinite(person[1][:, t]).all()
        action = np.asarray(agent.act(obs, duration=person[1][:, t].copy()) if person and known else agent.act(obs))
        if action.shape != (n, 2) or not np.isfinite(action).all():
            raise ValueError(f"act() must return finite actions of shape {(n, 2)}, got shape {action.shape}")
        yield Step(env, obs, env.to_pixels(action.clip(-1, 1)))
        obs = env.step(action if person is None else env.to_action(person[0][:, t + 1]))[0]


def rollout(agent: Any, mazes: Sequence[Maze], fovea: Fovea, seed: int = 0) -> Episodes:
    """One episode on each maze, each with noise of its own."""
    mazes, gaze, ball, guesses = MazeSet.of(mazes), [], [], []
    for rows in _batches(np.arange(len(mazes)), mazes):
        guess = []
        for step in steps(agent, mazes[rows], fovea, [seed, rows[0]]):
            if getattr(agent, "ball", None) is not None:
                guess.append(np.array(agent.ball, float).reshape(step.proposal.shape))
        gaze.append(step.env.dynamics.scanpath)
        ball.append(step.env.dynamics.track[:, 1:])
        guesses += [np.stack(guess, 1)] if guess else []
    own = np.concatenate(guesses) if guesses else None
    if own is not None and not np.isfinite(own).all():
        raise ValueError("the agent's ball holds NaN or infinity")
    return Episodes(np.concatenate(gaze), np.concatenate(ball), own, mazes.paths[:, -1])


def replay(
    agent: Any, showings: Sequence[Showing], fovea: Fovea, read: Callable[[Step, np.ndarray], np.ndarray], seed: int = 0
) -> list[np.ndarray]:
    """Lead the agent through people's fixations. Before each saccade, call `read(step, next fixations)`.

    Returns, for each trial of k fixations, the k − 1 rows that `read` gave.
    """
    mazes, lengths = MazeSet.of([s.maze for s in showings]), np.array([len(s.trial.xy) for s in showings])
    results = [np.empty(0)] * len(showings)
    order = np.argsort(lengths, kind="stable")  # trials of like length share a batch
    for rows in _batches(order[lengths[order] > 1], mazes, share=4):
        along, trials = np.arange(lengths[rows].max()), [showings[i].trial for i in rows]
        xy = np.stack([trial.xy.take(along, axis=0, mode="clip") for trial in trials])
        durations = np.stack([trial.duration_s.take(along, mode="clip") for trial in trials])
        moments = steps(agent, mazes[rows], fovea, [seed, rows[0]], (xy, durations))
        values = np.stack([read(step, xy[:, t + 1]) for t, step in enumerate(moments)], 1)
        for i, own in zip(rows, values, strict=True):
            results[i] = own[: lengths[i] - 1]
    return results


def _batches(rows: np.ndarray, mazes: MazeSet, share: int = 1) -> list[np.ndarray]:
    size = max(1, _PIXELS_AT_ONCE // share // mazes.images[0].size)
    return [rows[i : i + size] for i in range(0, len(rows), size)]
