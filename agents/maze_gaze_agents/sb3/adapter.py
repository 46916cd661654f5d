"""Any Stable-Baselines3 model as an agent."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.vec_env import VecEnv

from maze_gaze_agents.agent import Agent, Observation
from maze_gaze_agents.sb3.puppets import Puppets, wrap
from maze_gaze_agents.sb3.wrappers import Wrapper, wrappers_of
from maze_gaze_env.settings import Settings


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
    return SB3Agent(model, wrappers_of(trained_in) if wrappers is None else wrappers, deterministic, settings)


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
        super().reset(n, seed)
        self._puppets = Puppets(n, self._settings)
        self._wrapped: VecEnv = self._puppets
        for wrapper in self.wrappers:
            self._wrapped = wrap(self._wrapped, wrapper)
        self._state, self._starting = None, np.ones(n, bool)
        if not self.deterministic and seed is not None:
            torch.manual_seed(seed)

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        self.field_of(obs)
        self._puppets.obs = obs
        view = self._wrapped.reset() if self._starting[0] else self._wrapped.step_wait()[0]
        action, self._state = self.model.predict(view, self._state, self._starting, self.deterministic)
        self._starting = np.zeros_like(self._starting)
        self._wrapped.step_async(action)
        action, env = self._puppets.actions.clip(-1, 1), self._puppets.env
        if action.shape[1] == 4:
            self.ball = env.to_pixels(action[:, 2:])
        return (action[:, :2] + obs["gaze"]).clip(-1, 1) if env.dynamics.settings.relative_actions else action[:, :2]


def _shapes(space: gym.Space) -> Any:
    return {name: part.shape for name, part in space.items()} if isinstance(space, gym.spaces.Dict) else space.shape
