"""The record of exported stimuli, which ties a recording back to its mazes."""

import math
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from maze_gaze_env.mazes import Maze
from maze_gaze_env.mazes.storage import maze_from_json, maze_to_json
from maze_gaze_env.scanpaths import Screen
from maze_gaze_env.support.files import PathLike, read_document, reading, write_document
from maze_gaze_env.support.validation import check_number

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

    def stimulus_named(self, image: str) -> str | None:
        """The maze that an image shows, whatever its folder and suffix."""
        name = PureWindowsPath(image).stem  # takes either slash
        return name if name in self.mazes else None

    def stimulus_numbered(self, trial: str, shift: int = 0) -> str | None:
        """The maze of the trial named 7, 007 or "7 (2)", or of the one `shift` trials later."""
        number = re.fullmatch(r"0*([0-9]{1,9})(?: \(\d+\))?", trial)
        if number is None:
            return None
        return self.trials.get(str(int(number[1]) + shift))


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
        manifest = Manifest(**document)
        if not mazes or not set(manifest.trials.values()) <= set(mazes):
            raise ValueError("it lacks the mazes of its trials")
        check_number("scale", manifest.scale, 1)
        return manifest
