"""The `maze-gaze` command. Only the chosen subcommand is imported, so help is instant."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from maze_gaze_train.signals import sigterm_as_ctrl_c

# Each is a module of `commands` with a `main(argv)`.
COMMANDS = {
    "benchmark": ("benchmark", "score agents on the task and against people"),
    "play": ("play", "solve mazes yourself through the fovea, or run an experiment"),
    "watch": ("watch", "see an agent at work, live or as a GIF or MP4"),
    "train": ("train", "train an agent, or fit one to people"),
    "sweep": ("sweep", "train and score a grid of agents, here or on Slurm"),
    "data": ("data", "add the published human data"),
    "stimuli": ("stimuli", "export mazes as images for an eye-tracking experiment"),
    "import": ("import_", "turn eye-tracker files into scanpaths"),
    "scenewalk": ("scenewalk", "score, fit or simulate the SceneWalk model on any scenes"),
}
AGENTS_EXTRA = {
    "torch",
    "stable_baselines3",
    "sb3_contrib",
    "safetensors",
    "pytorch_optimizer",
    "submitit",
    "tensorboard",
    "greenlet",
}


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it cannot encode τ or an arrow
        sys.stdout.reconfigure(errors="replace")
    argv = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        "maze-gaze",
        description="Models of where people look while they solve a maze.",
        epilog="Each command has its own --help.",
    )
    choices = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (_, purpose) in COMMANDS.items():
        choices.add_parser(name, help=purpose, add_help=False)
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    if argv[:1] == ["--version"]:
        from importlib.metadata import version

        print("maze-gaze", version("maze-gaze"))
        return 0
    command = parser.parse_args(argv[:1] or ["--help"]).command
    try:
        with sigterm_as_ctrl_c():
            return import_module(f"maze_gaze_train.commands.{COMMANDS[command][0]}").main(argv[1:]) or 0
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in AGENTS_EXTRA:
            raise
        message = f'this needs {error.name}, from the agents extra: in the checkout, pip install ".[agents]"'
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except ValueError as error:
        message = str(error)
    except KeyboardInterrupt:
        print(f"maze-gaze {command}: interrupted", file=sys.stderr)
        return 130
    print(f"maze-gaze {command}: {message}", file=sys.stderr)
    return 1
