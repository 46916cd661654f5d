"""The record of exported stimuli, which ties a recording back to its mazes."""

import math
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from maze_gaze_env.mazes import Maze
from maze_gaze_env.mazes.storage import maze_from_json, maze_to_json
from maze_gaze_env.scanpaths import Screen, Trial
from maze_gaze_env.support.files import PathLike, read_document, reading, write_document

VERSION = 1
NAME = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    screen: Screen
    left: int  # the maze's top left corner, in screen pixels
    top: int
    scale: int  # screen pixels in a maze pixel
    trials: dict[str, str]  # each trial's stimulus
    mazes: dict[str, Maze]

    def to_maze(self, screen_px: np.ndarray) -> np.ndarray:
        return (screen_px - [self.left, self.top]) / self.scale - 0.5

    def to_screen(self, maze_px: np.ndarray) -> np.ndarray:
        return (maze_px + 0.5) * self.scale + [self.left, self.top]

    @property
    def width_px(self) -> int:
        return self.scale * len(next(iter(self.mazes.values())).image)

    @property
    def degrees(self) -> float:
        """A maze's width, as a visual angle."""
        return 2 * math.degrees(math.atan(self.width_px / 2 / self.screen.distance_px))

    def maze_px_per_degree(self, screen: Screen) -> float:
        """On `screen`, which may have been measured anew since the stimuli were made."""
        return self.width_px / self.scale / replace(self, screen=screen).degrees

    def stimulus_of(self, trial: Trial) -> str | None:
        """By the image that the recording names, or if it names none by the trial's number."""
        if trial.stimulus != trial.trial or PureWindowsPath(trial.stimulus).stem in self.mazes:
            image = PureWindowsPath(trial.stimulus).stem  # takes either slash
            return image if image in self.mazes else None
        number = re.fullmatch(r"0*(\d+)(?: \(\d+\))?", trial.trial)
        return self.trials.get(number[1]) if number else None


def write_manifest(manifest: Manifest, folder: Path) -> None:
    mazes = {name: maze_to_json(maze) for name, maze in manifest.mazes.items()}
    content = vars(manifest) | {"screen": asdict(manifest.screen), "mazes": mazes}
    write_document(folder / NAME, "manifest", VERSION, content, indent=None)


def read_manifest(path: PathLike) -> Manifest:
    """`path` is `manifest.json` or its folder."""
    path = Path(path, NAME) if Path(path).is_dir() else Path(path)
    document = read_document(path, "manifest", VERSION)
    with reading(path):
        mazes = {name: maze_from_json(maze) for name, maze in document["mazes"].items()}
        document.update(screen=Screen(**document["screen"]), mazes=mazes)
        return Manifest(**document)
