"""A user's own classes and functions, which she names as "my_module:MyNetwork" or hands over in Python.

Only a name that she has typed is imported. One that a saved run holds is compared, and shown in messages.
"""

import inspect
import re
import sys
from annotationlib import Format
from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

from maze_gaze_agents.core.blame import place_of
from maze_gaze_env.support.errors import UserError


class NotFound(UserError):
    """The name leads to nothing."""


class Given(str):
    """The name of a class or function, which keeps hold of it. One made in a notebook could not be imported."""

    code: Any

    @classmethod
    def of(cls, code: Any) -> Self:
        named = code if hasattr(code, "__name__") else type(code)
        name = cls(f"{named.__module__}:{named.__name__}")
        name.code = code
        return name


def name_of(code: object) -> str:
    """Of a class or function. A name stays as it is."""
    if isinstance(code, str):
        return code
    return Given.of(code)


def names_code(name: object) -> bool:
    """Whether `name` stands for a class or a function."""
    if isinstance(name, Given):
        return True
    return isinstance(name, str) and bool(re.fullmatch(r"\w[\w.]*:\w+", name))


def code_named(name: str, what: str) -> Any:
    """`what` is the word for it in a message."""
    if isinstance(name, Given):
        return name.code
    working_folder = str(Path.cwd())
    if working_folder not in sys.path:  # a console script does not look there
        sys.path.append(working_folder)
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        if place_of(error, name):  # the module exists, and has a bug
            raise
        hint = ". Leave out the .py" if ".py:" in name else ""
        raise NotFound(f"cannot load the {what} {name!r}: {error}{hint}") from None


def name_given_for(saved: str, names: Sequence[str], folder: Path, what: str) -> str:
    """Which of the user's `names` is the class that a run was `saved` with. It may have moved to another module."""
    wanted = without_module(saved)
    given = {Given.of(code_named(name, what)): name for name in names}
    if saved in given:
        return given[Given(saved)]
    namesakes = [name for full_name, name in given.items() if without_module(full_name) == wanted]
    if len(namesakes) == 1:
        return namesakes[0]

    if not wanted.isidentifier():
        raise UserError(f"{folder} holds an unknown {what}, {saved!r}")
    instead = f", not {' or '.join(given)}" if given else ", and loading a run never imports code"
    raise UserError(
        f"{folder} holds a {what} of the class {saved!r}{instead}. Name the class yourself: "
        f"--{what} YOUR_MODULE:{wanted}, or in Python {what}={wanted}"
    )


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Its annotations may name what is imported only for a type checker."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def without_module(name: str) -> str:
    return name.rpartition(":")[2]
