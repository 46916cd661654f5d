"""Any Stable-Baselines3 model as an agent.

The model's wrappers are rebuilt round a puppet environment. The puppet hands them the real observations, and
catches the actions that they pass down. It has no rewards or infos to give.
"""

import contextlib
import copy
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    VecCheckNan,
    VecEnv,
    VecEnvWrapper,
    VecFrameStack,
    VecMonitor,
    VecNormalize,
    VecTransposeImage,
    VecVideoRecorder,
)
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from maze_gaze_agents.agent import Agent, Observation
from maze_gaze_agents.sb3.vec_env import BatchVecEnv
from maze_gaze_env.env import MazeGazeEnv
from maze_gaze_env.settings import Settings

Wrapper = Callable[[Any], Any] | VecNormalize

# These change neither observations nor actions.
_BYSTANDERS = (
    *(Monitor, VecMonitor, VecCheckNan, VecVideoRecorder, gym.wrappers.OrderEnforcing),
    *(gym.wrappers.PassiveEnvChecker, gym.wrappers.RecordEpisodeStatistics, gym.RewardWrapper),
)


def from_sb3(
    model: Any, wrappers: Sequence[Wrapper] | None = None, *, deterministic: bool = True, **settings: Any
) -> Agent:
    """`model` is a model or a policy. `wrappers` are those it was trained in, innermost first.

    Each is a function from an environment, Gymnasium's or a `VecEnv`, to the wrapped one; or a trained
    `VecNormalize`. `settings` are the training environment's, such as `fovea` or `relative_actions`.
    If the model still has its environment, its settings, frame stacking and normalisation are read from that.
    """
    trained_in = model.get_env() if hasattr(model, "get_env") else None
    if trained_in is not None and trained_in.has_attr("dynamics"):
        own: Settings = trained_in.get_attr("dynamics", 0)[0].settings
        settings = {name: getattr(own, name) for name in ("fovea", "size", "objective", "relative_actions")} | settings
    return SB3Agent(model, _wrappers_of(trained_in) if wrappers is None else wrappers, deterministic, settings)


class SB3Agent(Agent):
    def __init__(self, model: Any, wrappers: Sequence[Wrapper], deterministic: bool, settings: dict[str, Any]) -> None:
        self.model, self.wrappers, self.deterministic = model, wrappers, deterministic
        self._settings = settings
        self.reset(1)
        self.fovea = self._puppets.env.dynamics.settings.fovea if "fovea" in settings else None
        seen, expected = _shapes(self._wrapped.observation_space), _shapes(model.observation_space)
        if seen != expected:
            raise ValueError(f"the model takes observations of shape {expected}, not {seen}: pass its wrappers=[...]")

    def reset(self, n: int, seed: int | None = None) -> None:
        self._puppets = _Puppets(n, self._settings)
        self._wrapped: VecEnv = self._puppets
        for wrapper in self.wrappers:
            self._wrapped = _wrap(self._wrapped, wrapper)
        self._state, self._starting = None, np.ones(n, bool)
        if not self.deterministic and seed is not None:
            import torch

            torch.manual_seed(seed)

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        self._puppets.obs = obs
        view = self._wrapped.reset() if self._starting[0] else self._wrapped.step_wait()[0]
        action, self._state = self.model.predict(view, self._state, self._starting, self.deterministic)
        self._starting = np.zeros_like(self._starting)
        self._wrapped.step_async(action)
        action, env = self._puppets.actions.clip(-1, 1), self._puppets.env
        if action.shape[1] == 4:
            self.ball = env.to_pixels(action[:, 2:])
        return (action[:, :2] + obs["gaze"]).clip(-1, 1) if env.dynamics.settings.relative_actions else action[:, :2]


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


class _Puppets(BatchVecEnv):
    obs: Observation

    def __init__(self, n: int, settings: dict[str, Any]) -> None:
        self.env, self.singles = _Puppet(**settings), list[Any]()
        super().__init__(n, self.env.observation_space, self.env.action_space)

    def wrap_each(self, wrapper: Callable[[Any], Any]) -> None:
        """Apply a Gymnasium wrapper, to a puppet for each episode."""
        self.singles = [wrapper(env) for env in self.singles or [copy.copy(self.env) for _ in range(self.num_envs)]]
        self.observation_space, self.action_space = (self.singles[0].observation_space, self.singles[0].action_space)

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
        return (view, np.zeros(self.num_envs), np.zeros(self.num_envs, bool), [{} for _ in range(self.num_envs)])

    def _observe(self, through: Callable[[Any, int], Any]) -> Any:
        if not self.singles:
            return dict(self.obs)
        for i, env in enumerate(self.singles):
            env.unwrapped.obs = {name: value[i] for name, value in self.obs.items()}
        views = [through(env, i) for i, env in enumerate(self.singles)]
        return {k: np.stack([v[k] for v in views]) for k in views[0]} if isinstance(views[0], dict) else np.stack(views)


def _wrap(venv: VecEnv, wrapper: Wrapper) -> VecEnv:
    if isinstance(wrapper, VecNormalize):
        wrapped = copy.deepcopy(wrapper)  # its pickled form leaves the environment behind
        wrapped.set_venv(venv)
    else:
        if isinstance(venv, _Puppets):
            # Only trying tells which kind a function is: a VecEnv wrapper finds no `num_envs` on a single env.
            with contextlib.suppress(AttributeError):
                venv.wrap_each(wrapper)
                return venv
        wrapped = wrapper(venv)
    if isinstance(wrapped, VecNormalize):
        wrapped.training = False
    return wrapped


def _wrappers_of(venv: VecEnv | None) -> list[Wrapper]:
    found: list[Wrapper] = []
    layer: Any = venv
    while isinstance(layer, VecEnvWrapper | DummyVecEnv | gym.Wrapper):
        if isinstance(layer, VecNormalize):
            found.append(layer)
        elif isinstance(layer, VecFrameStack):
            stack = layer.stacked_obs
            parts = getattr(stack, "sub_stacked_observations", None)
            order: Any = {k: _order(part) for k, part in parts.items()} if parts else _order(stack)
            found.append(lambda v, n=stack.n_stack, order=order: VecFrameStack(v, n, order))  # type: ignore[misc]
        elif not isinstance(layer, (DummyVecEnv, VecTransposeImage, *_BYSTANDERS)):
            raise ValueError(f"the model was trained in {type(layer).__name__}: pass all its wrappers=[...]")
        layer = (
            layer.venv
            if isinstance(layer, VecEnvWrapper)
            else layer.envs[0]
            if isinstance(layer, DummyVecEnv)
            else layer.env
        )
    return found[::-1]


def _order(stack: Any) -> str:
    return "first" if stack.channels_first else "last"


def _shapes(space: gym.Space) -> Any:
    return {name: part.shape for name, part in space.items()} if isinstance(space, gym.spaces.Dict) else space.shape
