"""The maze task and its records. Importing this package registers `MazeGaze-v0` and the other levels.

Its names are listed in `__init__.pyi`, and load on first use.
"""

import os

import gymnasium
import lazy_loader

from maze_gaze_env.levels import EASY, LEVELS

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


def _register(level: str) -> None:
    """No max_episode_steps: TimeLimit would call the last step truncated, and learners would bootstrap from it."""
    is_easy = level == EASY
    gymnasium.register(
        level,
        entry_point="maze_gaze_env.easy:EasyEnv" if is_easy else "maze_gaze_env.env:MazeGazeEnv",
        vector_entry_point="maze_gaze_env.easy:EasyVectorEnv" if is_easy else "maze_gaze_env.vector:MazeGazeVectorEnv",
        kwargs=LEVELS[level],
        order_enforce=False,  # it makes the checks of these two wrappers itself
        disable_env_checker=True,
    )


for _level in LEVELS:
    _register(_level)
