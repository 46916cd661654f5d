"""The levels: each is a registered name for some settings of `MazeGaze-v0`. docs/levels.md says what each asks."""

from typing import Any

EASY = "MazeGaze-Easy-v0"
EASY_REACH = 1  # cells in one of its moves

_FAINT_NOISE = 0.05

# Plain JSON, so that Minari can store them.
LEVELS: dict[str, dict[str, Any]] = {
    EASY: {
        "fovea": "released",
        "size": 9,
        "turn_probability": 0.5,
        "max_saccades": 24,
        "reward": "progress",
        "exit_share": 0.8,  # with less, a learner at its defaults does not learn to stay on the exit
    },
    "MazeGaze-v0": {},
    "MazeGaze-Narrow-v0": {"fovea": {"tau": 2.0, "noise": _FAINT_NOISE}, "reward": "progress"},
    "MazeGaze-Large-v0": {"fovea": {"tau": 2.5, "noise": _FAINT_NOISE}, "size": 32, "reward": "progress"},
    "MazeGaze-Branching-v0": {
        "fovea": {"tau": 2.5, "noise": _FAINT_NOISE},
        "alleys": 6,
        "max_saccades": 16,
        "reward": "progress",
    },
}
