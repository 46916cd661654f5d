"""Mazes as images for a lab's screen, and the manifest that ties recordings back to them."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path, PureWindowsPath

import numpy as np
import polars as pl

from maze_gaze_env import palette
from maze_gaze_env.checks import check_number
from maze_gaze_env.files import PathLike, atomic, read_document, reading, write_document
from maze_gaze_env.mazes import Maze, MazeSet
from maze_gaze_env.mazes.storage import maze_from_json, maze_to_json
from maze_gaze_env.scanpaths import Screen, Trial
from maze_gaze_env.scanpaths.tables import write_table

VERSION = 1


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

    def stimulus_of(self, trial: Trial) -> str | None:
        """By the image that the recording names, or if it names none by the trial's number."""
        if trial.stimulus != trial.trial or PureWindowsPath(trial.stimulus).stem in self.mazes:
            image = PureWindowsPath(trial.stimulus).stem  # takes either slash
            return image if image in self.mazes else None
        number = re.fullmatch(r"0*(\d+)(?: \(\d+\))?", trial.trial)
        return self.trials.get(number[1]) if number else None


def export_stimuli(trials: Sequence[Maze], screen: Screen, folder: PathLike, degrees: float = 14.0) -> Manifest:
    """Write a full-screen PNG of each maze, `manifest.json` for the import, and `trials.csv` for the experiment.

    The maze is centred, and as near `degrees` wide as whole screen pixels allow.
    """
    from PIL import Image, ImageDraw

    check_number("the maze's width in degrees", degrees, 1, 120)
    side = MazeSet.of(trials).images.shape[-1]
    scale = round(2 * screen.distance_px * math.tan(math.radians(degrees / 2)) / side)
    if not 0 < scale * side <= min(screen.width_px, screen.height_px):
        raise ValueError(f"a maze of {degrees:g}° would be {scale * side} px wide, which does not suit this screen")
    mazes = {f"maze-{maze.digest[:10]}": maze for maze in trials}
    names = {maze: name for name, maze in mazes.items()}
    left, top = (screen.width_px - scale * side) // 2, (screen.height_px - scale * side) // 2
    manifest = Manifest(screen, left, top, scale, {str(i): names[maze] for i, maze in enumerate(trials, 1)}, mazes)

    with atomic(folder) as draft:
        about = {"screen": asdict(screen), "left": left, "top": top, "scale": scale, "trials": manifest.trials}
        write_document(
            draft / "manifest.json",
            "manifest",
            VERSION,
            about | {"mazes": {k: maze_to_json(m) for k, m in mazes.items()}},
            indent=None,
        )
        entrances = {name: (maze.entrance + 0.5) * scale + [left, top] for name, maze in mazes.items()}
        rows = [(int(trial), f"{name}.png", *entrances[name].tolist()) for trial, name in manifest.trials.items()]
        write_table(
            pl.DataFrame(rows, ["trial", "image", "entrance_x", "entrance_y"], orient="row"), draft / "trials.csv"
        )
        for name, maze in mazes.items():
            image = Image.new("P", (screen.width_px, screen.height_px))
            image.putpalette(bytes.fromhex("000000" + "ffffff" + palette.ENTRANCE[1:]))
            image.paste(Image.fromarray(maze.image.repeat(scale, 0).repeat(scale, 1)).convert("P"), (left, top))
            ImageDraw.Draw(image).circle(tuple(entrances[name] - 0.5), 0.7 * scale, fill=2)
            image.save(draft / f"{name}.png", compress_level=1)
    return manifest


def read_manifest(path: PathLike) -> Manifest:
    """`path` is `manifest.json` or its folder."""
    path = Path(path, "manifest.json") if Path(path).is_dir() else Path(path)
    document = read_document(path, "manifest", VERSION)
    with reading(path):
        mazes = {name: maze_from_json(maze) for name, maze in document["mazes"].items()}
        document.update(screen=Screen(**document["screen"]), mazes=mazes)
        return Manifest(**document)
