"""`maze-gaze scenewalk score|fit|simulate`"""

import argparse

from maze_gaze_train.commands.scenewalk_fit import Fit
from maze_gaze_train.commands.scenewalk_score import Score
from maze_gaze_train.commands.scenewalk_setup import switches_named_in
from maze_gaze_train.commands.scenewalk_simulate import Simulate
from maze_gaze_train.commands.shared import parse, unchecked

ACTIONS = {"score": Score, "fit": Fit, "simulate": Simulate}


def main(argv: list[str]) -> None:
    action = _parser().parse_args(argv[:1]).action
    settings = ACTIONS[action]
    flags = argv[1:]

    values = vars(parse(f"scenewalk {action}", unchecked(settings), flags, description=settings.__doc__))
    values["switches_given"] = switches_named_in(flags)
    settings(**values).run()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "maze-gaze scenewalk",
        description="The SceneWalk model, on any scenes.",
        epilog="Each action has its own --help.",
    )
    choices = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    for name, settings in ACTIONS.items():
        choices.add_parser(name, help=settings.__doc__, add_help=False)
    return parser
