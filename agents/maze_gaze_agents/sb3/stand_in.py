"""A stand-in environment, round which a model's wrappers are rebuilt.

An agent is handed observations and returns actions, but a wrapper's `step` does both in one call. So the wrappers
run in a coroutine, which pauses where the real environment would take its step. Each is stepped once for each action.
"""

import copy
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from greenlet import getcurrent, greenlet
from gymnasium.vector.utils import concatenate, create_empty_array
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from maze_gaze_agents.sb3.vec_env import BatchVecEnv
from maze_gaze_agents.sb3.wrappers import Wrapper
from maze_gaze_env.env import MazeGazeEnv
from maze_gaze_env.support.arrays import Observation
from maze_gaze_env.support.errors import UserError

_PAID_AT_THE_END = ("delayed", "sparse")


def _pause(value: Any) -> Any:
    """Hand `value` to whoever runs this coroutine, and return what it is resumed with."""
    runner = getcurrent().parent
    assert runner is not None
    return runner.switch(value)


class _SingleStandIn(MazeGazeEnv):
    """One episode of a `StandIn`, for a Gymnasium wrapper."""

    first_obs: Observation

    def reset(self, **_: Any) -> Any:
        return self.first_obs, {}

    def step(self, action: Any) -> Any:
        obs, reward, over = _pause(action)
        return obs, reward, over, False, {}


class StandIn(BatchVecEnv):
    """It has no infos to give. Its rewards are 0 if the real ones come at the end, and are otherwise unknown: NaN."""

    obs: Observation  # the latest of the real environment's
    over = False  # whether no more observations will come

    def __init__(self, n: int, settings: dict[str, Any]) -> None:
        self.env = _SingleStandIn(**settings)
        self.envs: list[Any] = []  # one for each episode, if there are Gymnasium wrappers
        self.reward = 0.0 if settings.get("reward") in _PAID_AT_THE_END else np.nan
        super().__init__(n, self.env.observation_space, self.env.action_space)

    def wrap_each(self, wrapper: Callable[[Any], Any]) -> None:
        """Apply a Gymnasium wrapper, once for each episode."""
        singles = self.envs or [copy.copy(self.env) for _ in range(self.num_envs)]
        self.envs = [wrapper(single) for single in singles]
        self.observation_space = self.envs[0].observation_space
        self.action_space = self.envs[0].action_space

    def reset(self) -> Any:
        if not self.envs:
            return self._copy_of_obs()
        for single, obs in zip(self.envs, self._each_obs(), strict=True):
            single.unwrapped.first_obs = obs
        return self._through_singles([single.reset for single in self.envs])

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        if self.envs:
            pairs = zip(self.envs, self._actions, strict=True)
            view = self._through_singles([partial(single.step, action) for single, action in pairs])
        else:
            self._take_real_step(self._actions)
            view = self._copy_of_obs()
        n = self.num_envs
        return view, np.full(n, self.reward), np.zeros(n, bool), [{} for _ in range(n)]

    def _take_real_step(self, actions: Any) -> None:
        if not self.over:
            _pause(np.asarray(actions))

    def _through_singles(self, calls: list[Callable[[], Any]]) -> Any:
        """Make a call on each wrapped episode, with the real steps that they ask for. Returns their observations."""
        coroutines = [greenlet(call) for call in calls]
        outcomes = [coroutine.switch() for coroutine in coroutines]
        while not any(coroutine.dead for coroutine in coroutines):
            self._take_real_step(outcomes)
            pairs = zip(coroutines, self._each_obs(), strict=True)
            outcomes = [coroutine.switch((obs, self.reward, self.over)) for coroutine, obs in pairs]
        if not all(coroutine.dead for coroutine in coroutines):
            raise UserError("a wrapper steps some episodes more often than others, and a batch cannot follow that")
        space = self.observation_space
        batch: Any = create_empty_array(space, self.num_envs)
        return concatenate(space, [outcome[0] for outcome in outcomes], batch)

    def _copy_of_obs(self) -> Observation:
        """A wrapper may write on what it is given."""
        return {name: np.array(value) for name, value in self.obs.items()}

    def _each_obs(self) -> list[Observation]:
        batch = self._copy_of_obs()
        return [{name: value[i] for name, value in batch.items()} for i in range(self.num_envs)]


def wrapped(stand_in: StandIn, wrappers: Sequence[Wrapper]) -> VecEnv:
    venv: VecEnv = stand_in
    for wrapper in wrappers:
        if isinstance(wrapper, VecNormalize):
            normalizer = copy.deepcopy(wrapper)  # its pickled form leaves the environment behind
            normalizer.set_venv(venv)
            venv = normalizer
        elif venv is not stand_in or not _wrapped_each(stand_in, wrapper):
            venv = wrapper(venv)
        if isinstance(venv, VecNormalize):
            venv.training = False
    return venv


def _wrapped_each(stand_in: StandIn, wrapper: Callable[[gym.Env], Any]) -> bool:
    """Only trying tells which kind a function is: a `VecEnv` wrapper finds no `num_envs` on a single environment."""
    try:
        stand_in.wrap_each(wrapper)
    except AttributeError as error:
        if not hasattr(stand_in, error.name or ""):
            raise
        return False
    return True


class Driver:
    """Runs `play`, a loop over the wrapped stand-in, up to each of its real steps in turn."""

    def __init__(self, stand_in: StandIn, play: Callable[[], None]) -> None:
        self.stand_in = stand_in
        self.coroutine = greenlet(play)

    def actions_for(self, obs: Observation) -> np.ndarray:
        self.stand_in.obs = obs
        self.coroutine.parent = getcurrent()
        return self.coroutine.switch()

    def __del__(self) -> None:
        """An episode's last observation never reaches an agent. Let the wrappers end their step on the one before."""
        self.stand_in.over = True
        is_under_way = bool(self.coroutine)
        if is_under_way and not sys.is_finalizing():  # as Python exits, nothing can switch to it
            self.actions_for(self.stand_in.obs)
