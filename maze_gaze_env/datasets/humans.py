"""People's scanpaths on mazes, cleaned and split as the benchmark and every fit need them."""

import hashlib
import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from more_itertools import map_reduce

from maze_gaze_env.datasets import li2022
from maze_gaze_env.datasets.held_out import is_test_maze
from maze_gaze_env.mazes import Maze, MazeSet
from maze_gaze_env.scanpaths import Scanpaths, Trial, read_scanpaths
from maze_gaze_env.scanpaths.cleaning import clean_trial, kept
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike
from maze_gaze_env.task.field import EXIT_RADIUS

MAX_FIXATIONS = 1000  # in one trial, after cleaning


@dataclass(frozen=True)
class MazeTrial:
    """A cleaned trial with its maze."""

    trial: Trial
    maze: Maze
    recorded: Trial  # before cleaning

    @property
    def digest(self) -> str:
        """Of where she looked, by which the same person is known in another file."""
        return hashlib.sha256(self.recorded.xy.astype("<f4").tobytes()).hexdigest()[:16]

    @property
    def ended_on_exit(self) -> bool:
        miss = np.linalg.norm(self.recorded.xy[-1] - self.maze.exit)
        return bool(miss <= EXIT_RADIUS)


@dataclass(frozen=True)
class Humans:
    """People's trials on mazes of one size."""

    maze_trials: list[MazeTrial]
    about: dict[str, Any]  # for reports: the source, device, detector and credit
    maze_px_per_degree: float | None  # as the mazes were shown. None if that is unknown

    @cached_property
    def subjects(self) -> list[str]:
        return list(dict.fromkeys(maze_trial.trial.subject for maze_trial in self.maze_trials))

    @cached_property
    def mazes(self) -> list[Maze]:
        return list(dict.fromkeys(maze_trial.maze for maze_trial in self.maze_trials))

    @cached_property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """Each showing's place in `subjects`, and in `mazes`."""
        subject_places = _places([maze_trial.trial.subject for maze_trial in self.maze_trials], self.subjects)
        maze_places = _places([maze_trial.maze for maze_trial in self.maze_trials], self.mazes)
        return subject_places, maze_places

    @cached_property
    def digest(self) -> str:
        """A name for the content, which changes when a trial is added or altered. Stored runs hold it."""
        content = hashlib.sha256()
        for maze_trial in self.maze_trials:
            trial = maze_trial.recorded.take(kept(maze_trial.recorded.xy, maze_trial.maze.exit))
            content.update(f"{trial.subject}\n{maze_trial.maze.digest}\n{maze_trial.ended_on_exit}".encode())
            fixations = np.column_stack([trial.xy, np.nan_to_num(trial.duration_s)])
            content.update(fixations.astype("<f8").tobytes())
        return content.hexdigest()[:16]

    def where(self, keep: Callable[[MazeTrial], object]) -> Humans:
        return replace(self, maze_trials=[maze_trial for maze_trial in self.maze_trials if keep(maze_trial)])

    def sample(self, most: int, seed: int) -> Humans:
        """Trials chosen at random."""
        return self.take(np.random.default_rng(seed).permutation(len(self))[:most])

    def take(self, trials: np.ndarray) -> Humans:
        return replace(self, maze_trials=[self.maze_trials[trial] for trial in trials])

    def outside_test_mazes(self) -> Humans:
        return self.where(lambda maze_trial: not is_test_maze(maze_trial.maze))

    def digests_by_subject(self, most: int | None = None) -> dict[str, list[str]]:
        """Of each one's first trials."""
        digests = map_reduce(self.maze_trials, lambda each: each.trial.subject, lambda each: each.digest)
        return {subject: own[:most] for subject, own in digests.items()}

    def for_fitting(self) -> Humans:
        """The trials outside the test mazes that have a saccade to learn from."""
        humans = self.outside_test_mazes().where(lambda maze_trial: len(maze_trial.trial.xy) > 1)
        if not humans.maze_trials:
            raise UserError("there is nothing to fit: no trial outside the test mazes has two fixations")
        return humans

    def __len__(self) -> int:
        return len(self.maze_trials)


def load_humans(source: Scanpaths | Humans | PathLike) -> Humans:
    """`source` is "li2022", a scanpath file, a folder of them, or `Scanpaths`."""
    if isinstance(source, Humans):
        return source
    if isinstance(source, Scanpaths):
        return _humans_of(source, "scanpaths in memory")
    if not isinstance(source, str | os.PathLike):
        raise UserError(f'humans must be "li2022", a scanpath file, a folder of them, or Scanpaths, not {source!r}')
    if source == "li2022":
        return _humans_of(li2022.load(), "li2022")
    return _humans_of(read_scanpaths(source), Path(source).name)


def _humans_of(scanpaths: Scanpaths, name: str) -> Humans:
    if scanpaths.units != "maze_px" or scanpaths.origin != "top_left":
        raise UserError(
            f"{name} has units {scanpaths.units!r}, not maze pixels from the top left. Keep its .json file "
            "beside it, or import it with --manifest"
        )
    maze_trials = [_cleaned(trial, scanpaths, name) for trial in scanpaths]
    if not maze_trials:
        raise UserError(f"{name} has no fixations")
    MazeSet.of(list({maze_trial.maze for maze_trial in maze_trials}))  # refuses mixed sizes
    about = {
        "source": name,
        "device": scanpaths.device,
        "detector": scanpaths.detector,
        "credit": scanpaths.notes.get("credit"),
    }
    return Humans(maze_trials, about, scanpaths.maze_px_per_degree)


def _places(items: Sequence[Hashable], among: Sequence[Hashable]) -> np.ndarray:
    place_of = {item: place for place, item in enumerate(among)}
    return np.array([place_of[item] for item in items], int)


def _cleaned(trial: Trial, scanpaths: Scanpaths, name: str) -> MazeTrial:
    if trial.stimulus not in scanpaths.mazes:
        raise UserError(f"{name} has no maze for the stimulus {trial.stimulus!r}")
    maze = scanpaths.mazes[trial.stimulus]
    cleaned = clean_trial(trial, maze.exit)
    if len(cleaned.xy) > MAX_FIXATIONS:
        raise UserError(f"trial {trial.trial!r} of {trial.subject!r} has over {MAX_FIXATIONS:,} fixations")
    return MazeTrial(cleaned, maze, recorded=trial)
