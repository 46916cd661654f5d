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
_BENCHMARK = Path(__file__).with_name("benchmark.json")
_DRAWINGS = (".png", ".txt")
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
    """From a maze file, a drawing that `Maze.from_image` takes, or a folder of drawings in the order of their names."""
    if Path(path).is_dir():
        drawings = sorted(file for file in Path(path).iterdir() if _is_a_drawing(file))
        if not drawings:
            raise UserError(f"{path} holds no maze as {' or '.join(_DRAWINGS)}")
        return MazeSet.of([_from_drawing(file) for file in drawings])
    if _is_a_drawing(Path(path)):
        return MazeSet.of([_from_drawing(Path(path))])
    document = read_document(path, "mazes", VERSION)
    with reading(path):
        return MazeSet.of([maze_from_json(record) for record in document["mazes"]])


def _is_a_drawing(file: Path) -> bool:
    """A maze file may have been saved under any name."""
    if file.suffix.lower() not in _DRAWINGS or file.name.startswith("."):
        return False
    with file.open("rb") as content:
        return content.read(1) != b"{"


def _from_drawing(file: Path) -> Maze:
    try:
        return Maze.from_image(file)
    except UserError as error:
        raise UserError(f"{file}: {error}") from None


def benchmark_mazes() -> MazeSet:
    """The fixed set of 200 mazes. The generator never draws one of its solutions."""
    return MazeSet.of(_benchmark_mazes())


def benchmark_solutions() -> list[np.ndarray]:
    """Its paths alone, which are far quicker to read."""
    return [np.array(record["path"]) for record in read_document(_BENCHMARK, "mazes", VERSION)["mazes"]]


@cache
def _benchmark_mazes() -> tuple[Maze, ...]:
    return tuple(load_mazes(_BENCHMARK))
