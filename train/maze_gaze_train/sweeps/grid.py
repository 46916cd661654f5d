"""A sweep's `[grid]` and `[train]` tables, expanded into recipes."""

import itertools
import math
from collections.abc import Collection
from dataclasses import fields, replace
from typing import Any

from maze_gaze_agents.registry import BUILT_IN, Bundled, foveas_of
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice, check_integer
from maze_gaze_train.training.recipe import Recipe
from maze_gaze_train.training.registry import RECIPES, asks_for_something, preset

MAX_RUNS = 10_000
_FOVEA_SETTINGS = ("fovea", "tau", "noise")

Point = dict[str, Any]  # a place on the grid. None along a setting that makes no difference there


def expand(grid: dict[str, Any], shared: dict[str, Any], with_people: bool) -> dict[Recipe, Point]:
    """Each distinct run, and its place on the grid."""
    axes = {key: values if isinstance(values, list) else [values] for key, values in grid.items()}
    _check_keys(axes, shared)
    check_integer("the number of runs", math.prod(map(len, axes.values())), 1, MAX_RUNS)

    points: dict[Recipe, Point] = {}
    used: set[str] = set()
    wasted: dict[str, str] = {}  # settings that were asked of some run in vain, and why
    for values in itertools.product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        settings = shared | point
        name = settings.pop("agent")
        check_choice("agent", name, [*RECIPES, *BUILT_IN])
        if name in BUILT_IN:
            recipe, ignored = _untrained(name, settings, with_people)
        else:
            default = preset(name, settings.pop("recipe", "fast"))
            asked = default.updated(settings)
            idle = asked.idle(settings)
            for key, reason in idle.items():
                if key in axes or asks_for_something(key, asked, default):
                    wasted[key] = reason
            used |= settings.keys() - idle.keys()
            ignored = set(idle)
            recipe = _without(ignored, asked, default)
        points.setdefault(recipe, {key: None if key in ignored else value for key, value in point.items()})

    for key, reason in wasted.items():
        if key not in used:
            raise UserError(f"{key} would have no effect on any run, since {reason}: leave it out")
    return points


def _check_keys(axes: dict[str, list[Any]], shared: dict[str, Any]) -> None:
    settings = {field.name for recipe in RECIPES.values() for field in fields(recipe)}
    known = ["agent", *sorted(settings - {"name"} | {"recipe"})]
    for key in [*axes, *shared]:
        check_choice("setting", key, known)

    incidental = {key for recipe in RECIPES.values() for key in recipe.INCIDENTAL}
    for key, values in axes.items():
        if key in shared:
            raise UserError(f"{key} is under both [grid] and [train]: keep one")
        if key in incidental and len(values) > 1:
            raise UserError(f"runs that differ only in {key} are one run: give it one value, under [train]")


def _untrained(name: str, settings: dict[str, Any], with_people: bool) -> tuple[Recipe, set[str]]:
    """The recipe of an agent with nothing to learn, and the settings that do not matter to it."""
    relevant = {*_FOVEA_SETTINGS, "seed"}
    if not with_people:  # who would bring their own mazes
        relevant.add("size")
    recipe = Recipe(name).updated({key: value for key, value in settings.items() if key in relevant})

    trained_for = foveas_of(Bundled(name))
    names_a_fovea = any(key in settings for key in _FOVEA_SETTINGS)
    if trained_for and recipe.make_fovea() not in trained_for and not names_a_fovea:
        own = trained_for[0]
        raise UserError(f'{name} was trained for the {own} fovea: say which to use, as in fovea = "{own}"')
    return recipe, settings.keys() - relevant


def _without(idle: Collection[str], recipe: Recipe, default: Recipe) -> Recipe:
    """The one recipe that stands for all that differ only in `idle` settings."""
    plain = replace(recipe, **{key: getattr(default, key) for key in idle})
    woken = [key for key in idle if key not in plain.idle(idle)]  # idle for their value, and not at the default
    return plain.updated(dict.fromkeys(woken))
