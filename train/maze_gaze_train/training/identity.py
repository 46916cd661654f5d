"""`run.json`, which says whose a run folder is."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from maze_gaze_env.support.errors import AlreadyExists
from maze_gaze_env.support.files import check_output, read_document, reading, write_document
from maze_gaze_train.training.recipe import Recipe
from maze_gaze_train.training.registry import RECIPES

VERSION = 1
FILE = "run.json"


@dataclass(frozen=True)
class Identity:
    settings: dict[str, Any]  # as `Recipe.to_json` gives them
    inputs: dict[str, str] = field(default_factory=dict)


def read_identity(folder: Path) -> Identity:
    document = read_document(folder / FILE, "run", VERSION)
    with reading(folder / FILE):
        return msgspec.convert(document, Identity)


def write_identity(folder: Path, identity: Identity) -> None:
    write_document(folder / FILE, "run", VERSION, asdict(identity))


def check_folder(folder: Path, recipe: Recipe, inputs: dict[str, str]) -> None:
    """`folder` must be empty, or hold this very run. Anything else there is left alone."""
    if not (folder / FILE).exists():
        check_output(folder)
        return
    held = read_identity(folder)
    added_since = RECIPES.get(recipe.name, recipe).to_json()  # settings that it lacks were at their defaults
    was = added_since | held.settings | held.inputs
    asked = recipe.to_json() | inputs
    changed = [name for name in was if name in asked and was[name] != asked[name] and name not in recipe.INCIDENTAL]
    if not any(name in recipe.NAMING for name in changed):
        as_it_was = recipe.restored({name: was[name] for name in changed})
        idle_in_both = recipe.idle(changed).keys() & as_it_was.idle(changed).keys()
        changed = [name for name in changed if name not in idle_in_both]
    if changed:
        listing = ", ".join(_in_words(name, was[name]) for name in changed)
        raise AlreadyExists(f"{folder} holds a run with other settings ({listing}): give another --out")


def _in_words(name: str, was: Any) -> str:
    if name in ("network_digest", "objective_digest"):
        return f"the code of the {name.removesuffix('_digest')} has changed"
    return f"{name} was {was!r}"
