"""Mazes as text: `#` is wall and `.` is open, so that a file can be read by eye."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from maze_gaze_env.mazes.maze import Maze, MazeSet
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike, read_document, reading, write_document

VERSION = 1
_TO_TEXT = bytes.maketrans(b"\0\1", b"#.")
_FROM_TEXT = bytes.maketrans(b"#.", b"\0\1")


def maze_to_json(maze: Maze) -> dict[str, Any]:
    rows = [row.tobytes().translate(_TO_TEXT).decode() for row in maze.image]
    return {"rows": rows, "path": maze.path.tolist()}


def maze_from_json(record: dict[str, Any]) -> Maze:
    rows = record["rows"]
    is_square = all(len(row) == len(rows) for row in rows)
    text = "".join(rows)
    if not is_square or text.strip("#.") != "":
        raise UserError("a maze's rows must form a square of '#' and '.'")
    pixels = np.frombuffer(text.encode().translate(_FROM_TEXT), np.uint8)
    return Maze(pixels.reshape(len(rows), len(rows)), record["path"])


def save_mazes(mazes: Iterable[Maze], path: PathLike, *, overwrite: bool = False) -> None:
    content = {"mazes": [maze_to_json(maze) for maze in MazeSet.of(mazes)]}
    write_document(path, "mazes", VERSION, content, overwrite=overwrite, indent=None)


def load_mazes(path: PathLike) -> MazeSet:
    document = read_document(path, "mazes", VERSION)
    with reading(path):
        return MazeSet.of([maze_from_json(record) for record in document["mazes"]])


def benchmark_mazes() -> MazeSet:
    """The fixed set of 200 mazes. It was laid from a bank of walks of its own, so no seed draws it."""
    return MazeSet.of(_benchmark_mazes())


@cache
def _benchmark_mazes() -> tuple[Maze, ...]:
    return tuple(load_mazes(Path(__file__).with_name("benchmark.json")))
