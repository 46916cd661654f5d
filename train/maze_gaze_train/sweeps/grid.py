"""A sweep's `[grid]` and `[train]` tables, expanded into recipes."""

import itertools
import math
from collections.abc import Collection
from dataclasses import fields, replace
from typing import Any

from maze_gaze_agents.registry import BUILT_IN, Bundled, foveas_of
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice, check_integer
from maze_gaze_train.rollout import Motion
from maze_gaze_train.training.recipe import GENERATOR_SETTINGS, Recipe
from maze_gaze_train.training.registry import RECIPES, asks_for_something, preset

MAX_RUNS = 10_000
_FOVEA_SETTINGS = ("env", "fovea", "tau", "noise")

Point = dict[str, Any]  # a place on the grid. None along a setting that makes no difference there


def expand(grid: dict[str, Any], shared: dict[str, Any], scored_on_given_mazes: bool) -> dict[Recipe, Point]:
    """Each distinct run, and its place on the grid."""
    axes = {key: values if isinstance(values, list) else [values] for key, values in grid.items()}
    arguments = _arguments_of_networks(axes, shared)
    _check_keys(axes, shared, arguments)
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
            recipe, ignored = _untrained(name, settings, scored_on_given_mazes)
        else:
            default = preset(name, settings.pop("recipe", "fast"))
            own = [*vars(default), *default.arguments_taken(settings)]
            of_other_networks = {key for key in settings if key in arguments and key not in own}
            settings = {key: value for key, value in settings.items() if key not in of_other_networks}
            asked = default.updated(settings)
            idle = asked.idle(settings)
            for key, reason in idle.items():
                if key in axes or asks_for_something(key, asked, default):
                    wasted[key] = reason
            used |= settings.keys() - idle.keys()
            ignored = idle.keys() | of_other_networks
            recipe = _without(idle, asked, default)
        points.setdefault(recipe, {key: None if key in ignored else value for key, value in point.items()})

    for key, reason in wasted.items():
        if key not in used:
            raise UserError(f"{key} would have no effect on any run, since {reason}: leave it out")
    return points


def _arguments_of_networks(axes: dict[str, list[Any]], shared: dict[str, Any]) -> set[str]:
    """Of the user's own, which are keys too."""
    networks = axes.get("network", [])
    if "network" in shared:
        networks = [shared["network"]]
    return {name for network in networks for name in RECIPES["sim"].arguments_taken({"network": network})}


def _check_keys(axes: dict[str, list[Any]], shared: dict[str, Any], arguments: set[str]) -> None:
    settings = {field.name for recipe in RECIPES.values() for field in fields(recipe)}
    known = ["agent", *sorted(settings - {"name", "arguments"} | {"recipe"} | arguments)]
    for key in [*axes, *shared]:
        check_choice("setting", key, known)

    incidental = {key for recipe in RECIPES.values() for key in recipe.INCIDENTAL}
    for key, values in axes.items():
        if key in shared:
            raise UserError(f"{key} is under both [grid] and [train]: keep one")
        if key in incidental and len(values) > 1:
            raise UserError(f"runs that differ only in {key} are one run: give it one value, under [train]")


def _untrained(name: str, settings: dict[str, Any], scored_on_given_mazes: bool) -> tuple[Recipe, set[str]]:
    """The recipe of an agent with nothing to learn, and the settings that do not matter to it."""
    relevant = {*_FOVEA_SETTINGS, "seed", "max_saccades", *Motion._fields}
    if not scored_on_given_mazes:
        relevant |= {"size", *GENERATOR_SETTINGS}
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
