"""Whole episodes of an agent or of people, each of which a single environment replays from its seed and options."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from more_itertools import chunked

from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_env import MazeSet
from maze_gaze_env.datasets import is_test_maze
from maze_gaze_env.datasets.humans import MazeTrial
from maze_gaze_env.support.arrays import Observation, stack_padded
from maze_gaze_env.task.settings import Settings
from maze_gaze_env.vector import MazeGazeVectorEnv

_PIXELS_AT_ONCE = 5_000_000  # over all the steps of a batch
_SEEDS_APART = 2**32  # since episode i gets seed + i


@dataclass(frozen=True)
class Episode:
    """k steps. Observations and infos have one more row, from the reset."""

    seed: int
    options: dict[str, Any]
    observations: Observation
    actions: np.ndarray
    rewards: np.ndarray
    terminations: np.ndarray
    infos: dict[str, np.ndarray]
    about: dict[str, Any]


def of_an_agent(agent: Adapter, task: Settings, episodes: int, seed: int) -> Iterator[list[Episode]]:
    """A batch at a time, on fresh mazes."""
    rng = np.random.default_rng(seed)
    for rows in _batches(episodes, task):
        mazes = task.source.sample(len(rows), rng)
        agent.reset(mazes, seed=int(rng.integers(2**31)), ball=task.ball)
        lengths = [task.saccades] * len(rows)
        first_seed = _SEEDS_APART * seed + rows[0]
        yield _record(task, mazes, mazes.paths[:, 0], lengths, first_seed, lambda obs, _: agent.act(obs))


def of_people(maze_trials: Sequence[MazeTrial], task: Settings, seed: int) -> Iterator[list[Episode]]:
    """A batch at a time. An action looks at the trial's next fixation."""
    for rows in _batches(len(maze_trials), task):
        yield _of_some_people([maze_trials[row] for row in rows], task, _SEEDS_APART * seed + rows[0])


def _of_some_people(maze_trials: Sequence[MazeTrial], task: Settings, first_seed: int) -> list[Episode]:
    trials = [maze_trial.trial for maze_trial in maze_trials]
    mazes = MazeSet.of(maze_trial.maze for maze_trial in maze_trials)
    xy = stack_padded([trial.xy for trial in trials])
    actions = task.terms.field.to_action(xy[:, 1:])
    lengths = [len(trial.xy) - 1 for trial in trials]
    episodes = _record(task, mazes, xy[:, 0], lengths, first_seed, lambda _, step: actions[:, step])
    return [
        replace(
            episode,
            infos=episode.infos | {"duration_s": trial.duration_s},
            about=episode.about | {"subject": trial.subject, "trial": trial.trial},
        )
        for episode, trial in zip(episodes, trials, strict=True)
    ]


def _batches(episodes: int, task: Settings) -> Iterator[list[int]]:
    pixels_each = task.saccades * task.terms.field.side**2
    return chunked(range(episodes), max(1, _PIXELS_AT_ONCE // pixels_each))


def _record(
    task: Settings,
    mazes: MazeSet,
    first_gazes: np.ndarray,
    lengths: Sequence[int],
    first_seed: int,
    policy: Callable[[Observation, int], np.ndarray],
) -> list[Episode]:
    envs = MazeGazeVectorEnv(len(mazes), **vars(task))
    first_gazes = first_gazes.astype(np.float32)
    obs, info = envs.reset(seed=first_seed, options={"maze": mazes, "gaze": first_gazes})
    observations = [obs]
    infos = [info]
    actions = []
    rewards = []
    terminations = []
    for step in range(max(lengths)):
        own_copy = {name: batch.copy() for name, batch in obs.items()}
        actions.append(policy(own_copy, step).clip(-1, 1).astype(np.float32))
        obs, reward, terminated, _, info = envs.step(actions[-1])
        observations.append(obs)
        infos.append(info)
        rewards.append(reward)
        terminations.append(terminated)

    episodes = []
    for row, (maze, length) in enumerate(zip(mazes, lengths, strict=True)):
        episode = Episode(
            seed=first_seed + row,
            options={"maze": {"image": maze.image, "path": maze.path}, "gaze": first_gazes[row]},
            observations=_of_one(observations[: length + 1], row),
            actions=np.array([batch[row] for batch in actions[:length]]),
            rewards=np.array([batch[row] for batch in rewards[:length]]),
            terminations=np.array([batch[row] for batch in terminations[:length]]),
            infos=_of_one(infos[: length + 1], row),
            about={"maze": maze.digest, "is_test_maze": is_test_maze(maze)},
        )
        episodes.append(episode)
    return episodes


def _of_one(by_step: list[dict[str, np.ndarray]], row: int) -> dict[str, np.ndarray]:
    """Without the masks of a batch's infos."""
    names = [name for name in by_step[0] if not name.startswith("_")]
    return {name: np.array([batches[name][row] for batches in by_step]) for name in names}
