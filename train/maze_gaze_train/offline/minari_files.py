"""Write episodes as a Minari data set."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium as gym
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.namespace import create_namespace, list_local_namespaces
from minari.storage import get_dataset_path

from maze_gaze_env.support.errors import AlreadyExists, UserError
from maze_gaze_env.support.files import atomic
from maze_gaze_env.task.settings import Settings
from maze_gaze_train.offline.episodes import Episode
from maze_gaze_train.support.environment import environment

ROOT_VARIABLE = "MINARI_DATASETS_PATH"

_ID = re.compile(r"(?P<namespace>([\w-]{2,}/)*)[\w-]+-v\d+")


def write_dataset(name: str, batches: Iterable[list[Episode]], task: Settings, description: str) -> Path:
    """Among Minari's other data sets. It appears only once it is whole."""
    parts = _ID.fullmatch(name)
    if parts is None:
        raise UserError(f"a data set's name has the form maze-gaze/mine-v0, unlike {name!r}")
    folder = get_dataset_path(name)
    if folder.exists():
        raise AlreadyExists(f"{folder} already holds a data set: give another --name")

    with atomic(folder) as draft, TemporaryDirectory(dir=draft.parent) as root:
        with environment({ROOT_VARIABLE: root}):
            _write(name, batches, task, description)
        Path(root, name).rename(draft)
    namespace = parts["namespace"].rstrip("/")
    if namespace and namespace not in list_local_namespaces():
        create_namespace(namespace)
    return folder


def _write(name: str, batches: Iterable[list[Episode]], task: Settings, description: str) -> None:
    spec = replace(gym.spec("MazeGaze-v0"), kwargs=task.to_json())
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that it names no author, and the like
        dataset = minari.create_dataset_from_buffers(name, [], spec, description=description)
    for episodes in batches:
        first = dataset.storage.total_episodes
        dataset.storage.update_episodes(map(_as_buffer, episodes))
        numbers = range(first, first + len(episodes))
        dataset.storage.update_episode_metadata([episode.about for episode in episodes], numbers)


def _as_buffer(episode: Episode) -> EpisodeBuffer:
    """A person who stops within the budget has had her episode truncated."""
    truncations = np.zeros_like(episode.terminations)
    truncations[-1] = not episode.terminations[-1]
    return EpisodeBuffer(
        seed=episode.seed,
        options=episode.options,
        observations=episode.observations,
        actions=list(episode.actions),
        rewards=episode.rewards.tolist(),
        terminations=episode.terminations.tolist(),
        truncations=truncations.tolist(),
        infos=episode.infos,
    )
