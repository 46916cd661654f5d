"""What can be trained, and with which settings by default."""

from typing import Any

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice
from maze_gaze_train.training.backprop import settings as backprop
from maze_gaze_train.training.fitting import humanlike_settings, scenewalk_settings
from maze_gaze_train.training.recipe import Recipe
from maze_gaze_train.training.rl import settings as rl

_LISTED: list[Recipe] = [
    *backprop.DEFAULTS,
    *rl.DEFAULTS,
    *scenewalk_settings.DEFAULTS,
    *humanlike_settings.DEFAULTS,
]
RECIPES = {recipe.name: recipe for recipe in _LISTED}


def recipe_for(name: str, /, recipe: str = "fast", **settings: Any) -> Recipe:
    """The default settings for training `name`, or with `recipe="paper"` the published ones."""
    default = preset(name, recipe)
    asked = default.updated(settings)
    for key, reason in asked.idle(settings).items():
        if asks_for_something(key, asked, default):
            raise UserError(f"{key} would have no effect on {name}, since {reason}: leave it out")
    return asked


def preset(name: str, recipe: str = "fast") -> Recipe:
    check_choice("agent to train", name, RECIPES)
    check_choice("recipe", recipe, ["fast", "paper"])
    if recipe == "paper":
        return RECIPES[name].as_published()
    return RECIPES[name]


def asks_for_something(key: str, asked: Recipe, default: Recipe) -> bool:
    """Turning an idle setting off, or repeating its default, misleads nobody. A budget that is not kept does."""
    return key == "iterations" or getattr(asked, key) not in (None, getattr(default, key))
