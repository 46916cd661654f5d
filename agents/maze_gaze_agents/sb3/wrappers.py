"""The wrappers that a model was trained in, read back from its environment."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gymnasium as gym
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.wrappers import Viewed

Wrapper = Callable[[Any], Any] | vec_env.VecNormalize

# These change nothing that the model sees or does. It transposes images by itself.
_BYSTANDERS = (
    Monitor,
    vec_env.VecMonitor,
    vec_env.VecCheckNan,
    vec_env.VecVideoRecorder,
    vec_env.VecTransposeImage,
    gym.wrappers.OrderEnforcing,
    gym.wrappers.PassiveEnvChecker,
    gym.wrappers.RecordEpisodeStatistics,
    gym.RewardWrapper,
)


def wrappers_of(venv: vec_env.VecEnv | None) -> list[Wrapper]:
    """Innermost first."""
    found: list[Wrapper] = []
    for layer in layers_of(venv):
        if isinstance(layer, vec_env.VecNormalize):
            found.append(layer)
        elif isinstance(layer, vec_env.VecFrameStack):
            stack = layer.stacked_obs
            found.append(partial(vec_env.VecFrameStack, n_stack=stack.n_stack, channels_order=_order(stack)))
        elif isinstance(layer, Viewed):
            found.append(partial(type(layer), **layer.options))
        elif not isinstance(layer, _BYSTANDERS):
            raise _unknown(type(layer).__name__)
    return found[::-1]


def layers_of(env: Any) -> Iterator[Any]:
    """Outermost first."""
    while isinstance(env, vec_env.VecEnvWrapper):
        yield env
        env = env.venv
    if isinstance(env, vec_env.SubprocVecEnv):
        _check_other_process(env)
    singles = getattr(env, "envs", [])  # as in a `DummyVecEnv`
    if singles:
        env = singles[0]
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env


def _check_other_process(venv: vec_env.SubprocVecEnv) -> None:
    """Its wrappers cannot be fetched, but their names can, as in "<Monitor<MazeGazeEnv<MazeGaze-v0>>>"."""
    (description,) = venv.env_method("__str__", indices=0)
    harmless = [kind.__name__ for kind in _BYSTANDERS]
    for name in re.findall(r"<(\w+)", description):
        if name in ("MazeGazeEnv", "EasyEnv"):
            return
        if name not in harmless:
            raise _unknown(name)


def _unknown(wrapper: str) -> ValueError:
    return UserError(f"the model was trained in {wrapper}: pass all its wrappers=[...]")


def _order(stack: vec_env.StackedObservations) -> Any:
    if isinstance(stack.observation_space, gym.spaces.Dict):
        return {key: _order(part) for key, part in stack.sub_stacked_observations.items()}
    return "first" if stack.channels_first else "last"
