"""The maze task and its records. Importing this package registers `MazeGaze-v0`.

Its names are listed in `__init__.pyi`, and load on first use.
"""

import os

import gymnasium
import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

# No max_episode_steps: TimeLimit would call the last step truncated, and learners would bootstrap from it.
gymnasium.register(
    "MazeGaze-v0",
    entry_point="maze_gaze_env.env:MazeGazeEnv",
    vector_entry_point="maze_gaze_env.vector:MazeGazeVectorEnv",
    order_enforce=False,  # it makes the checks of these two wrappers itself
    disable_env_checker=True,
)
