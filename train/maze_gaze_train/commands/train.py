"""`maze-gaze train`"""

import argparse
from dataclasses import make_dataclass
from pathlib import Path
from typing import Annotated, Any

from tyro.conf import arg

from maze_gaze_agents.core.own_code import without_module
from maze_gaze_env.support.validation import checked
from maze_gaze_train.commands.shared import flags_given, unchecked
from maze_gaze_train.support.toml_settings import as_keywords, read_toml
from maze_gaze_train.training.recipe import Recipe
from maze_gaze_train.training.registry import RECIPES, preset, recipe_for

_BUDGETS = {"iterations", "minutes"}


def main(argv: list[str]) -> None:
    # The name, the recipe, the file and the network choose the other flags and their defaults, so they are read first.
    first, rest = _parser(argv).parse_known_args(argv)
    settings = {} if first.config is None else as_keywords(read_toml(first.config))
    kind = settings.pop("recipe", "fast")
    if first.recipe is not None:
        kind = first.recipe
    if first.network is not None:
        settings["network"] = first.network

    default = preset(first.name, kind).updated(settings)
    description = f"{type(default).__doc__} Also takes --recipe, --config and --out: see `maze-gaze train --help`."
    flags = flags_given(f"train {first.name}", _with_arguments(default), rest, description)
    if flags.keys() & _BUDGETS:  # a flag's budget replaces the file's, in either unit
        settings = {key: value for key, value in settings.items() if key not in _BUDGETS}
    recipe = recipe_for(first.name, kind, **settings | flags)

    own_code = map(without_module, recipe.code_read().values())
    task = recipe.fovea if recipe.env is None else recipe.env
    usual_folder = Path("runs", "-".join([recipe.name, *own_code, task, str(recipe.seed)]))
    _train(recipe, usual_folder if first.out is None else first.out)


def _with_arguments(recipe: Recipe) -> Any:
    """A twin with a field for each argument of the user's network."""
    values = recipe.to_json().get("arguments")
    if not values:
        return recipe
    kinds = {name: argument.kind for name, argument in recipe.arguments_taken({}).items()}
    more = [(name, Annotated[kind, arg(help="Your network's own.")], None) for name, kind in kinds.items()]
    twin = make_dataclass("Settings", more, bases=(unchecked(type(recipe)),), frozen=True)
    return twin(**vars(recipe), **{name: checked(name, value, kinds[name]) for name, value in values.items()})


def _parser(argv: list[str]) -> argparse.ArgumentParser:
    names_an_agent = bool(argv) and argv[0] in RECIPES
    parser = argparse.ArgumentParser(
        "maze-gaze train",
        description="Train an agent, or fit one to people. The same command resumes an unfinished run.",
        epilog="`maze-gaze train NAME --help` lists that agent's settings.",
        add_help=not names_an_agent,
        allow_abbrev=False,
    )
    parser.add_argument("name", metavar="NAME", help=", ".join(RECIPES))
    parser.add_argument("--recipe", choices=["fast", "paper"], help="paper: exactly as published (default: fast)")
    parser.add_argument("--network", metavar="my_module:MyNetwork", help="train your own GazeNetwork")
    parser.add_argument("--config", type=Path, metavar="FILE.toml", help="settings as TOML keys; flags win")
    parser.add_argument("--out", type=Path, metavar="DIR", help="the run folder (default: runs/NAME-FOVEA-SEED)")
    return parser


def _train(recipe: Recipe, folder: Path) -> None:
    from maze_gaze_agents import agent_names
    from maze_gaze_agents.core.storage import is_finished
    from maze_gaze_train.training.runs import train

    outcome = f"{folder} already holds this run, finished." if is_finished(folder) else "Trained."
    try:
        train(recipe, folder)
    except KeyboardInterrupt:
        print("The same command resumes.")
        raise
    unambiguous = f"./{folder}" if str(folder) in agent_names() else str(folder)
    own_network = recipe.code_read().get("network")
    naming_it = "" if own_network is None else f" --network {own_network}"
    level = "" if recipe.env is None else f" --env {recipe.env}"
    people = "".join(f" --humans {source}" for source in recipe.people_read().values())
    print(f"{outcome} Next: maze-gaze benchmark --agents {unambiguous}{naming_it}{level}{people}")
