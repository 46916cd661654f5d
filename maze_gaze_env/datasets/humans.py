"""People's scanpaths on mazes, cleaned and split as the benchmark and every fit need them."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from maze_gaze_env.datasets import li2022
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
    def ended_on_exit(self) -> bool:
        return bool(np.linalg.norm(self.recorded.xy[-1] - self.maze.exit) <= EXIT_RADIUS)


@dataclass(frozen=True)
class Humans:
    showings: list[MazeTrial]
    about: dict[str, Any]
    maze_px_per_degree: float | None  # as the mazes were shown. None if that is unknown

    @cached_property
    def subjects(self) -> list[str]:
        return list(dict.fromkeys(showing.trial.subject for showing in self.showings))

    @cached_property
    def mazes(self) -> list[Maze]:
        return list(dict.fromkeys(showing.maze for showing in self.showings))

    @cached_property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """Each showing's place in `subjects`, and in `mazes`."""
        subjects, mazes = ({item: i for i, item in enumerate(items)} for items in (self.subjects, self.mazes))
        return (
            np.array([subjects[showing.trial.subject] for showing in self.showings], int),
            np.array([mazes[showing.maze] for showing in self.showings], int),
        )

    @cached_property
    def digest(self) -> str:
        """A name for the content, which changes when a trial is added or altered. Stored runs hold it."""
        content = hashlib.sha256()
        for showing in self.showings:
            trial = showing.recorded.take(kept(showing.recorded.xy, showing.maze.exit))
            content.update(f"{trial.subject}\n{showing.maze.digest}\n{showing.ended_on_exit}".encode())
            content.update(np.column_stack([trial.xy, np.nan_to_num(trial.duration_s)]).astype("<f8").tobytes())
        return content.hexdigest()[:16]

    def where(self, keep: Callable[[MazeTrial], object]) -> "Humans":
        return replace(self, showings=[showing for showing in self.showings if keep(showing)])

    def sample(self, most: int, seed: int) -> "Humans":
        """Trials chosen at random."""
        chosen = np.random.default_rng(seed).permutation(len(self))[:most]
        return replace(self, showings=[self.showings[i] for i in chosen])

    def for_fitting(self) -> "Humans":
        """The trials outside the test mazes that have a saccade to learn from."""
        humans = self.where(lambda showing: not is_test_maze(showing.maze) and len(showing.trial.xy) > 1)
        if not humans.showings:
            raise UserError("there is nothing to fit: no trial outside the test mazes has two fixations")
        return humans

    def __len__(self) -> int:
        return len(self.showings)


def load_humans(source: Scanpaths | Humans | PathLike) -> Humans:
    """`source` is "li2022", a scanpath file, a folder of them, or `Scanpaths`."""
    if isinstance(source, Humans):
        return source
    if isinstance(source, Scanpaths):
        name, scanpaths = "scanpaths in memory", source
    else:
        name, scanpaths = Path(source).name, li2022.load() if source == "li2022" else read_scanpaths(source)
    if scanpaths.units != "maze_px" or scanpaths.origin != "top_left":
        raise UserError(
            f"{name} has units {scanpaths.units!r}, not maze pixels from the top left. Keep its .json file "
            "beside it, or import it with --manifest"
        )
    showings = [_cleaned(trial, scanpaths, name) for trial in scanpaths]
    if not showings:
        raise UserError(f"{name} has no fixations")
    MazeSet.of(list({showing.maze for showing in showings}))  # refuses mixed sizes
    about = {"source": name, "device": scanpaths.device, "detector": scanpaths.detector}
    return Humans(showings, about | {"credit": scanpaths.notes.get("credit")}, scanpaths.maze_px_per_degree)


def is_test_maze(maze: Maze) -> bool:
    """Every fourth of Li et al.'s mazes, and a quarter of all others. Nothing is fitted on these."""
    return _real_numbers().get(maze.digest, int(maze.digest, 16)) % 4 == 3


@cache
def _real_numbers() -> dict[str, int]:
    digests = Path(__file__).with_name("li2022_digests.txt").read_text().split()
    return {digest: number for number, digest in enumerate(digests)}


def _cleaned(trial: Trial, scanpaths: Scanpaths, name: str) -> MazeTrial:
    if trial.stimulus not in scanpaths.mazes:
        raise UserError(f"{name} has no maze for the stimulus {trial.stimulus!r}")
    maze = scanpaths.mazes[trial.stimulus]
    cleaned = clean_trial(trial, maze.exit)
    if len(cleaned.xy) > MAX_FIXATIONS:
        raise UserError(f"trial {trial.trial!r} of {trial.subject!r} has over {MAX_FIXATIONS:,} fixations")
    return MazeTrial(cleaned, maze, recorded=trial)
