"""The wrappers, for a batch from `gym.make_vec`, under any autoreset mode."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from maze_gaze_env.task.field import CELLS_PER_STEP
from maze_gaze_env.task.settings import Settings
from maze_gaze_env.views import gaze_centered, image, moves
from maze_gaze_env.views.base import View

__all__ = ["DiscreteMoves", "GazeCentered", "ImageOnly"]


class Viewed(VectorWrapper):
    def __init__(self, env: VectorEnv, kind: type[View], **options: Any) -> None:
        super().__init__(env)
        self.view = kind(env.single_observation_space, env.single_action_space, _settings_of(env), **options)
        self.single_observation_space = self.view.observation_space
        self.single_action_space = self.view.action_space
        self.observation_space = batch_space(self.view.observation_space, self.num_envs)
        self.action_space = batch_space(self.view.action_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        obs, infos = self.env.reset(seed=seed, options=options)
        return self.view.observe(obs), infos

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        obs, rewards, terminated, truncated, infos = self.env.step(self.view.act(actions))
        return self.view.observe_step(obs, infos), rewards, terminated, truncated, infos


class GazeCentered(Viewed):
    def __init__(self, env: VectorEnv, reach: int = CELLS_PER_STEP, discrete: bool = True) -> None:
        super().__init__(env, gaze_centered.GazeCentered, reach=reach, discrete=discrete)


class DiscreteMoves(Viewed):
    def __init__(self, env: VectorEnv, reach: int = CELLS_PER_STEP) -> None:
        super().__init__(env, moves.DiscreteMoves, reach=reach)


class ImageOnly(Viewed):
    def __init__(self, env: VectorEnv) -> None:
        super().__init__(env, image.ImageOnly)


def _settings_of(env: VectorEnv) -> Settings:
    """Of the native batch, or of the first of a sync or async one."""
    innermost: Any = env.unwrapped
    if hasattr(innermost, "dynamics"):
        return innermost.dynamics.settings
    return innermost.get_attr("dynamics")[0].settings
