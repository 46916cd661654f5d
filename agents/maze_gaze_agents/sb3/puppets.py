"""A stand-in environment, round which a model's wrappers are rebuilt.

It hands them the real observations, and catches the actions that they pass down. It has no rewards or infos to give.
"""

import contextlib
import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from maze_gaze_agents.sb3.vec_env import BatchVecEnv
from maze_gaze_agents.sb3.wrappers import Wrapper
from maze_gaze_env.arrays import Observation
from maze_gaze_env.env import MazeGazeEnv


class _Caught(Exception):
    """Stops a Gymnasium wrapper's `step` once its action has come down."""


class _Puppet(MazeGazeEnv):
    obs: Observation | None = None

    def reset(self, **_: Any) -> Any:
        return self.obs, {}

    def step(self, action: Any) -> Any:
        self.action = action
        if self.obs is None:
            raise _Caught
        return self.obs, 0.0, False, False, {}


class Puppets(BatchVecEnv):
    obs: Observation

    def __init__(self, n: int, settings: dict[str, Any]) -> None:
        self.env, self.singles = _Puppet(**settings), list[Any]()
        super().__init__(n, self.env.observation_space, self.env.action_space)

    def wrap_each(self, wrapper: Callable[[Any], Any]) -> None:
        """Apply a Gymnasium wrapper, to a puppet for each episode."""
        self.singles = [wrapper(env) for env in self.singles or [copy.copy(self.env) for _ in range(self.num_envs)]]
        self.observation_space, self.action_space = self.singles[0].observation_space, self.singles[0].action_space

    def reset(self) -> Any:
        return self._observe(lambda env, i: env.reset()[0])

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = self._asked = np.asarray(actions)
        for env, action in zip(self.singles, actions, strict=False):
            env.unwrapped.obs = None
            with contextlib.suppress(_Caught):
                env.step(action)
        if self.singles:
            self.actions = np.array([env.unwrapped.action for env in self.singles])

    def step_wait(self) -> VecEnvStepReturn:
        view = self._observe(lambda env, i: env.step(self._asked[i])[0])
        return view, np.zeros(self.num_envs), np.zeros(self.num_envs, bool), [{} for _ in range(self.num_envs)]

    def _observe(self, through: Callable[[Any, int], Any]) -> Any:
        if not self.singles:
            return dict(self.obs)
        for i, env in enumerate(self.singles):
            env.unwrapped.obs = {name: value[i] for name, value in self.obs.items()}
        views = [through(env, i) for i, env in enumerate(self.singles)]
        return {k: np.stack([v[k] for v in views]) for k in views[0]} if isinstance(views[0], dict) else np.stack(views)


def wrap(venv: VecEnv, wrapper: Wrapper) -> VecEnv:
    if isinstance(wrapper, VecNormalize):
        wrapped = copy.deepcopy(wrapper)  # its pickled form leaves the environment behind
        wrapped.set_venv(venv)
    else:
        if isinstance(venv, Puppets):
            # Only trying tells which kind a function is: a VecEnv wrapper finds no `num_envs` on a single env.
            with contextlib.suppress(AttributeError):
                venv.wrap_each(wrapper)
                return venv
        wrapped = wrapper(venv)
    if isinstance(wrapped, VecNormalize):
        wrapped.training = False
    return wrapped
