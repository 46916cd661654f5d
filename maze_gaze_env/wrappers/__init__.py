"""Gymnasium wrappers for one environment. Those in `wrappers.vector` are the same for a batch."""

from typing import Any, SupportsFloat

import gymnasium as gym

from maze_gaze_env.task.field import CELLS_PER_STEP
from maze_gaze_env.views import gaze_centered, image, moves
from maze_gaze_env.views.base import View

__all__ = ["DiscreteMoves", "GazeCentered", "ImageOnly"]


class Viewed(gym.Wrapper, gym.utils.RecordConstructorArgs):
    def __init__(self, env: gym.Env, kind: type[View], **options: Any) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, **options)
        gym.Wrapper.__init__(self, env)
        self.options = options
        self.view = kind(env.observation_space, env.action_space, env.get_wrapper_attr("dynamics").settings, **options)
        self.observation_space = self.view.observation_space
        self.action_space = self.view.action_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        obs, info = self.env.reset(seed=seed, options=options)
        return self.view.observe_one(obs), info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        obs, reward, terminated, truncated, info = self.env.step(self.view.act_one(action))
        return self.view.observe_one(obs), reward, terminated, truncated, info


class GazeCentered(Viewed):
    """A flat `Box` of what has been seen round the gaze, and moves of up to `reach` cells, facing forward."""

    def __init__(self, env: gym.Env, reach: int = CELLS_PER_STEP, discrete: bool = True) -> None:
        super().__init__(env, gaze_centered.GazeCentered, reach=reach, discrete=discrete)


class DiscreteMoves(Viewed):
    """`Discrete` moves of up to `reach` cells. `view.moves` lists them."""

    def __init__(self, env: gym.Env, reach: int = CELLS_PER_STEP) -> None:
        super().__init__(env, moves.DiscreteMoves, reach=reach)


class ImageOnly(Viewed):
    """The seen image alone, in uint8, as Stable-Baselines3's `CnnPolicy` takes it."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env, image.ImageOnly)
