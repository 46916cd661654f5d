"""One module for each subcommand. A function's signature and docstring are its flags and its help."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tyro

from maze_gaze_env import MazeSet, generate_mazes
from maze_gaze_env.checks import check_integer
from maze_gaze_env.files import check_output
from maze_gaze_env.mazes import named_mazes


def parse(name: str, function: Callable[..., Any], argv: list[str], **options: Any) -> Any:
    """Call `function` with `argv` as its arguments."""
    return tyro.cli(function, prog=f"maze-gaze {name}", args=argv, **options)


def output_folder(asked: Path | None, default: str) -> Path:
    """The folder asked for, which must be new or empty; or else the first free one of `default`, `default-2`, ..."""
    names = itertools.chain([default], (f"{default}-{i}" for i in itertools.count(2)))
    folder = asked or next(Path(name) for name in names if not Path(name).exists())
    check_output(folder)
    return folder


def chosen_mazes(source: str | None, count: int | None, seed: int) -> MazeSet:
    """For a --mazes flag: "li2022", "benchmark", a maze file, or None to generate them."""
    check_integer("seed", seed, 0)
    if source is None:
        return generate_mazes(20 if count is None else count, seed)
    mazes = named_mazes(source)
    check_integer("count", len(mazes) if count is None else count, 1, len(mazes))
    return mazes[:count]
