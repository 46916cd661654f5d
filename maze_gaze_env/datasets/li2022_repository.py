"""The files of Li et al.'s repository, in our terms. Nothing in it is run."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from maze_gaze_env.datasets.declaration import Presentation
from maze_gaze_env.datasets.sources import members
from maze_gaze_env.mazes import Maze
from maze_gaze_env.mazes.lattice import OPEN, PAPER_SIZE, WALL, side_of
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import reading

_WANTED = re.compile(
    r"(?:^|/)(?:maze_stimuli_full_200trial_2repeat/(?P<stimulus>\d+)"
    r"|human_eye_data/S(?P<subject>\d+)/(?P<trial>\d+)\.json"
    r"|saved_models/(?P<network>(?:saccade|mem)cnn-(?:exit|sim|hybrid))0\.2-it1850000\.pt)$"
)
_FIRST_PIXELS_EDGE = -0.5  # whole numbers are pixels' centres


@dataclass
class Repository:
    mazes: dict[int, Maze] = field(default_factory=dict)  # by stimulus
    samples: dict[tuple[int, int], pl.DataFrame] = field(default_factory=dict)  # by subject and stimulus
    weights: dict[str, bytes] = field(default_factory=dict)  # by network


def read_repository(path: Path, name: str, presentation: Presentation, progress: Callable[[int], object]) -> Repository:
    """From a folder or an archive, which messages call `name`. `progress` is told how many files have been read."""
    repository = Repository()
    for count, (match, content) in enumerate(members(path, _WANTED, name), start=1):
        if match["stimulus"] is not None:
            with reading(match.string):
                repository.mazes[int(match["stimulus"])] = _maze(content)
        elif match["subject"] is not None:
            with reading(match.string):
                samples = _samples(content, presentation)
            repository.samples[int(match["subject"]), int(match["trial"])] = samples
        else:
            repository.weights[match["network"]] = content
        progress(count)
    return repository


def _maze(content: bytes) -> Maze:
    """The authors count cells with y up, and give a wall as the two cell corners that it joins."""
    width, height, cells, walls = json.loads(content)[:4]
    if (width, height) != (PAPER_SIZE, PAPER_SIZE):
        raise UserError(f"a stimulus has {PAPER_SIZE} × {PAPER_SIZE} cells, not {width} × {height}")
    side = side_of(PAPER_SIZE)
    bottom_row = side - 1

    image = np.full((side, side), OPEN, np.uint8)
    image[1::2, 1::2] = WALL
    # Corner c is at pixel 2c − 1, so the pixel midway between corners a and b is a + b − 1.
    corners = np.array(walls, int).reshape(-1, 2, 2)
    wall_x, wall_y_up = corners.sum(1).T - 1
    image[bottom_row - wall_y_up, wall_x] = WALL

    path_x, path_y_up = 2 * np.array(cells).T
    return Maze(image, np.column_stack([path_x, bottom_row - path_y_up]))


def _samples(content: bytes, shown: Presentation) -> pl.DataFrame:
    """One trial's gaze in maze pixels. The authors give fractions of the screen, with y up."""
    record = json.loads(content)
    screen_x, screen_y, flags = np.array([record["eye_x"], record["eye_y"], record["flag_saccade"]], float)
    if flags.ndim != 1:
        raise UserError("eye_x, eye_y and flag_saccade must be lists of numbers")
    from_left = screen_x - shown.maze_left
    from_top = shown.maze_top - screen_y
    x = _FIRST_PIXELS_EDGE + shown.maze_px * from_left / shown.maze_fraction
    y = _FIRST_PIXELS_EDGE + shown.maze_px * from_top / shown.maze_fraction
    return pl.DataFrame({"x": x.astype(np.float32), "y": y.astype(np.float32), "saccade": flags != 0})
