"""`MazeGaze-Easy-v0`. Its view is built in, since Gymnasium puts no wrappers round a native batch."""

from typing import Any

from gymnasium.vector.utils import batch_space

from maze_gaze_env.env import MazeGazeEnv
from maze_gaze_env.levels import EASY_REACH
from maze_gaze_env.vector import MazeGazeVectorEnv
from maze_gaze_env.views.gaze_centered import GazeCentered


class EasyEnv(MazeGazeEnv):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.view = GazeCentered(self.observation_space, self.action_space, self.dynamics.settings, EASY_REACH)
        self.observation_space = self.view.observation_space
        self.action_space = self.view.action_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        obs, info = super().reset(seed=seed, options=options)
        return self.view.observe_one(obs), info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        obs, reward, terminated, truncated, info = super().step(self.view.act_one(action))
        return self.view.observe_one(obs), reward, terminated, truncated, info


class EasyVectorEnv(MazeGazeVectorEnv):
    def __init__(self, num_envs: int = 1, **settings: Any) -> None:
        super().__init__(num_envs, **settings)
        self.view = GazeCentered(*self.dynamics.make_spaces(), self.dynamics.settings, EASY_REACH)
        self.single_observation_space = self.view.observation_space
        self.single_action_space = self.view.action_space
        self.observation_space = batch_space(self.view.observation_space, num_envs)
        self.action_space = batch_space(self.view.action_space, num_envs)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        obs, infos = super().reset(seed=seed, options=options)
        return self.view.observe(obs), infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        obs, rewards, terminated, truncated, infos = super().step(self.view.act(actions))
        return self.view.observe_step(obs, infos), rewards, terminated, truncated, infos
