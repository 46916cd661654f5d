"""The `maze-gaze` command. Only the chosen subcommand is imported, so help is instant."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple


class Command(NamedTuple):
    module: str  # in `commands`, with a `main(argv)` that may return an exit status
    purpose: str
    extra: str | None = None  # that it always needs


COMMANDS = {
    "benchmark": Command("benchmark", "score agents on the task and against people", "lab"),
    "play": Command("play", "solve mazes yourself through the fovea, or run an experiment"),
    "watch": Command("watch", "see an agent at work, live or as a GIF or MP4"),
    "train": Command("train", "train an agent, or fit one to people", "agents"),
    "fit": Command("fit", "fit the parameters of a model of your own to people", "agents"),
    "sweep": Command("sweep", "train and score a grid of agents, here or on Slurm", "lab"),
    "data": Command("data", "add the published human data", "lab"),
    "stimuli": Command("stimuli", "export mazes as images for an eye-tracking experiment", "lab"),
    "import": Command("import_", "turn eye-tracker files into scanpaths", "lab"),
    "export": Command("export", "write people's trials or an agent's episodes as a Minari data set", "offline"),
    "scenewalk": Command("scenewalk", "score, fit or simulate the SceneWalk model on any scenes", "agents"),
}
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it cannot encode τ or an arrow
        sys.stdout.reconfigure(errors="replace")
    arguments = list(sys.argv[1:] if argv is None else argv)
    if arguments[:1] == ["--version"]:
        from importlib.metadata import version

        print("maze-gaze", version("maze-gaze"))
        return 0

    name = _parser().parse_args(arguments[:1] if arguments else ["--help"]).command
    try:
        return _run(COMMANDS[name], arguments[1:])
    except KeyboardInterrupt:
        print(f"maze-gaze {name}: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except (Exception, SystemExit) as error:
        from maze_gaze_train.commands.messages import one_line

        message = one_line(error, COMMANDS[name].extra)
        if message is None:
            raise
        print(f"maze-gaze {name}: {message}", file=sys.stderr)
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "maze-gaze",
        description="Models of where people look while they solve a maze.",
        epilog="Each command has its own --help.",
    )
    choices = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        choices.add_parser(name, help=command.purpose, add_help=False)
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    return parser


def _run(command: Command, arguments: list[str]) -> int:
    from maze_gaze_train.support.allocator import keep_freed_memory
    from maze_gaze_train.support.signals import sigterm_as_ctrl_c

    keep_freed_memory()  # this process is ours
    with sigterm_as_ctrl_c():
        status = import_module(f"maze_gaze_train.commands.{command.module}").main(arguments)
    return 0 if status is None else status
