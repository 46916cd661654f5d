"""One module for each subcommand. A function's signature and docstring are its flags and its help."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import tyro

from maze_gaze_agents.blame import FAULTS, describe, place_of
from maze_gaze_agents.registry import is_factory
from maze_gaze_env import MazeSet, generate_mazes
from maze_gaze_env.checks import check_integer
from maze_gaze_env.files import InUse, check_output, claim
from maze_gaze_env.mazes import named_mazes


def parse(name: str, function: Callable[..., Any], argv: list[str], **options: Any) -> Any:
    """Call `function` with `argv` as its arguments."""
    return tyro.cli(function, prog=f"maze-gaze {name}", args=argv, **options)


@contextmanager
def output_folder(asked: Path | None, default: str) -> Iterator[Path]:
    """Claim the folder asked for, which must be new or empty; or else the first free of `default`, `default-2`, ..."""
    with ExitStack() as claims:
        if asked is None:
            folder = _claim_first_free(default, claims)
        else:
            folder = asked
            claims.enter_context(claim(folder))
        check_output(folder)
        yield folder


def _claim_first_free(default: str, claims: ExitStack) -> Path:
    number = 1
    while True:
        folder = Path(default if number == 1 else f"{default}-{number}")
        with suppress(InUse), ExitStack() as attempt:
            if not folder.exists():
                attempt.enter_context(claim(folder))
            if not folder.exists():  # still, now that nobody else can make it
                claims.push(attempt.pop_all())
                return folder
        number += 1


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turn an error in a user's "module:function" agent into a message that says where it arose."""
    try:
        yield
    except FAULTS as error:
        if not is_factory(name) or place_of(error, name) is None:
            raise
        raise ValueError(f"{name} failed: {describe(error, name)}") from error


def chosen_mazes(source: str | None, count: int | None, seed: int) -> MazeSet:
    """For a --mazes flag: "li2022", "benchmark", a maze file, or None to generate them."""
    check_integer("seed", seed, 0)
    if source is None:
        return generate_mazes(20 if count is None else count, seed)
    mazes = named_mazes(source)
    check_integer("count", len(mazes) if count is None else count, 1, len(mazes))
    return mazes[:count]
