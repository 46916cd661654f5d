"""The native batch behind `gym.make_vec("MazeGaze-v0")`."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from maze_gaze_env.datasets.named import settings_from
from maze_gaze_env.env import RENDER_FPS, OnDynamics
from maze_gaze_env.support.arrays import Observation
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice
from maze_gaze_env.task.dynamics import Dynamics, as_actions


class MazeGazeVectorEnv(OnDynamics, VectorEnv):
    """`num_envs` episodes at once. With equal seeds they are the episodes that `SyncVectorEnv` gives."""

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        if render_mode is not None:
            check_choice("render_mode for a batch", render_mode, ["rgb_array"])
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.dynamics = Dynamics(num_envs, settings_from(**settings))
        self.num_envs, self.render_mode = num_envs, render_mode
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": RENDER_FPS, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = self.dynamics.make_spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        options = dict(options or {})
        chosen = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool or not chosen.any():
            raise UserError(f"reset_mask must be {self.num_envs} booleans, at least one of them True")
        self._seed(seed, chosen)
        self.dynamics.reset(np.flatnonzero(chosen), options)
        observations, infos = self.dynamics.report()
        return observations, _with_masks(infos, chosen)

    def step(self, actions: ArrayLike) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict]:
        world, actions = self.dynamics, as_actions(actions, self.action_space)
        if self.autoreset_mode is AutoresetMode.NEXT_STEP and np.count_nonzero(world.over):
            ended = world.over.copy()
            rewards = np.where(ended, 0.0, world.move(actions, skip_ended=True))
            world.reset(np.flatnonzero(ended))
        else:
            rewards = world.move(actions)
        terminated, final = world.over.copy(), {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and np.count_nonzero(terminated):
            final = _with_masks(self._final(terminated), terminated)
            world.reset(np.flatnonzero(terminated))
        observations, infos = world.report()
        truncated = np.zeros(self.num_envs, bool)
        return observations, rewards, terminated, truncated, _with_masks(infos, ~truncated) | final

    def render(self) -> Any:
        if self.render_mode is None:
            gym.logger.warn('render() needs gym.make_vec(..., render_mode="rgb_array")')
            return None
        from maze_gaze_env.display import frames  # pygame is slow to import, and seldom needed

        return tuple(frames.render(self.dynamics, range(self.num_envs)))

    def _seed(self, seed: int | Sequence[int | None] | None, chosen: np.ndarray) -> None:
        seeds: Sequence[int | None]
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seeds = range(seed, seed + self.num_envs)
        else:
            seeds = [None] * self.num_envs if seed is None else seed
        if len(seeds) != self.num_envs:
            raise UserError(f"got {len(seeds)} seeds for {self.num_envs} environments")
        rngs = self.dynamics.rngs
        self.dynamics.rngs = [
            seeding.np_random(seed)[0] if not rngs or (chosen[i] and seed is not None) else rngs[i]
            for i, seed in enumerate(seeds)
        ]

    def _final(self, ended: np.ndarray) -> dict[str, Any]:
        batch, infos = self.dynamics.report()
        observations = np.full(self.num_envs, None)
        for i in np.flatnonzero(ended).tolist():
            observations[i] = {name: value[i] for name, value in batch.items()}
        for values in infos.values():
            values[~ended] = 0
        return {"final_obs": observations, "final_info": _with_masks(infos, ended)}


def _with_masks(info: dict[str, Any], present: np.ndarray) -> dict[str, Any]:
    """Gymnasium's batched infos say under `_name` which environments have a `name`."""
    return info | {f"_{name}": present.copy() for name in info}
