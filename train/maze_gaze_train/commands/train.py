"""`maze-gaze train`"""

import argparse
from pathlib import Path
from typing import Any

from maze_gaze_train.commands import parse
from maze_gaze_train.recipes import RECIPES, Recipe, preset, recipe_for
from maze_gaze_train.toml_settings import read_toml

_BUDGETS = {"iterations", "minutes"}


def main(argv: list[str]) -> None:
    # The name, the recipe and the file choose the defaults of all the other flags, so they are read first.
    parser = argparse.ArgumentParser(
        "maze-gaze train",
        description="Train an agent, or fit one to people. The same command resumes an unfinished run.",
        epilog="`maze-gaze train NAME --help` lists that agent's settings.",
        add_help=not argv or argv[0] not in RECIPES,
        allow_abbrev=False,
    )
    parser.add_argument("name", metavar="NAME", help=", ".join(RECIPES))
    parser.add_argument("--recipe", choices=["fast", "paper"], help="paper: exactly as published (default: fast)")
    parser.add_argument("--config", type=Path, metavar="FILE.toml", help="settings as TOML keys; flags win")
    parser.add_argument("--out", type=Path, metavar="DIR", help="the run folder (default: runs/NAME-FOVEA-SEED)")
    first, rest = parser.parse_known_args(argv)
    in_file = read_toml(first.config) if first.config else {}
    settings = {key.replace("-", "_"): value for key, value in in_file.items()}
    kind = settings.pop("recipe", "fast")
    kind = first.recipe or kind
    flags = _flags(preset(first.name, kind).updated(settings), rest)
    if flags.keys() & _BUDGETS:  # a flag's budget replaces the file's, in either unit
        settings = {key: value for key, value in settings.items() if key not in _BUDGETS}
    recipe = recipe_for(first.name, kind, **settings | flags)

    from maze_gaze_agents.storage import is_finished
    from maze_gaze_train.console import console
    from maze_gaze_train.runs import train

    folder = first.out or Path("runs", f"{recipe.name}-{recipe.fovea}-{recipe.seed}")
    outcome = f"{folder} already holds this run, finished." if is_finished(folder) else "Trained."
    try:
        train(recipe, folder)
    except KeyboardInterrupt:
        console.print("The same command resumes.")
        raise
    console.print(f"{outcome} Next: maze-gaze benchmark --agents {'./' * (str(folder) in RECIPES)}{folder}")


def _flags(default: Recipe, argv: list[str]) -> dict[str, Any]:
    """The settings that `argv` gives."""
    description = f"{type(default).__doc__} Also takes --recipe, --config and --out: see `maze-gaze train --help`."
    parsed = parse(f"train {default.name}", type(default), argv, default=default, description=description)
    typed = [word.partition("=")[0].removeprefix("--").replace("-", "_") for word in argv if word.startswith("--")]
    return {key: value for key, value in vars(parsed).items() if key in typed or value != getattr(default, key)}
