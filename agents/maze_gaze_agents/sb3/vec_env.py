"""The native batch as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from maze_gaze_env.levels import LEVELS
from maze_gaze_env.support.arrays import row_of
from maze_gaze_env.support.validation import check_choice


class BatchVecEnv(VecEnv):
    """A `VecEnv` with one object, `self.env`, behind all its environments."""

    env: Any

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self.env.close()


class MazeGazeVecEnv(BatchVecEnv):
    """Takes a level, and the settings of `MazeGaze-v0`. Wrap it in `VecMonitor` for episode statistics."""

    def __init__(self, num_envs: int = 1, env: str = "MazeGaze-v0", **settings: Any) -> None:
        check_choice("level", env, LEVELS)
        self.env = gym.make_vec(env, num_envs, autoreset_mode=AutoresetMode.DISABLED, **settings)
        super().__init__(num_envs, self.env.single_observation_space, self.env.single_action_space)

    def reset(self) -> Any:
        # `set_options` gives each environment its own; the native batch takes them side by side.
        names = {name for own in self._options for name in own}
        options = {name: [own.get(name) for own in self._options] for name in names}
        obs, infos = self.env.reset(seed=self._seeds, options=options)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = _split(infos)
        return obs

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        obs, rewards, dones, _, batch = self.env.step(self._actions)
        infos = _split(batch)
        if dones.any():  # the budget is the same for all, so all end together
            for i, info in enumerate(infos):
                info["terminal_observation"] = row_of(obs, i)
            obs, batch = self.env.reset()
            self.reset_infos = _split(batch)
        return obs, rewards.astype(np.float32), dones, infos

    def get_images(self) -> Sequence[np.ndarray | None]:
        frames = self.env.render()
        return [None] * self.num_envs if frames is None else list(frames)


def _split(infos: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    columns = infos["gaze"], infos["ball"], infos["exit"], infos["is_success"].tolist()
    return [
        {"gaze": gaze, "ball": ball, "exit": end, "is_success": success, "TimeLimit.truncated": False}
        for gaze, ball, end, success in zip(*columns, strict=True)
    ]
