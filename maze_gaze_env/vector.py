"""The native batch behind `gym.make_vec("MazeGaze-v0")`."""

from collections.abc import Sequence, Sized
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from maze_gaze_env.datasets.named import settings_from
from maze_gaze_env.env import RENDER_FPS, OnDynamics
from maze_gaze_env.support.arrays import Observation, any_of, as_array, row_of
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice, checked_seed
from maze_gaze_env.task.dynamics import Dynamics, as_actions
from maze_gaze_env.task.starts import check_options

Seeds = int | Sequence[int | None] | None


class BatchEnv(OnDynamics, VectorEnv):
    """The spaces, seeds and starts of `num_envs` episodes, which the NumPy and the torch environment share."""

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
        self.num_envs = num_envs
        self.render_mode = render_mode
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": RENDER_FPS, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = self.dynamics.make_spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._action_shape = (num_envs, self.dynamics.settings.action_size)

    def render(self) -> Any:
        if self.render_mode is None:
            gym.logger.warn('render() needs gym.make_vec(..., render_mode="rgb_array")')
            return None
        from maze_gaze_env.display import frames  # pygame is slow to import, and seldom needed

        return tuple(frames.render(self.dynamics, range(self.num_envs)))

    def _begin(self, seed: Seeds, options: dict[str, Any] | None) -> np.ndarray:
        """Start episodes as `reset` is asked to, and return which."""
        if options is None:
            options = {}
        check_options(options)
        options = dict(options)  # the caller keeps her reset_mask
        starting = self._checked_mask(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        self._seed(seed, starting)
        self.dynamics.reset(np.flatnonzero(starting), options)
        return starting

    def _checked_mask(self, reset_mask: ArrayLike) -> np.ndarray:
        mask = as_array("reset_mask", reset_mask)
        if mask.shape != (self.num_envs,) or mask.dtype != bool or not mask.any():
            raise UserError(f"reset_mask must be {self.num_envs} booleans, at least one of them True")
        return mask

    def _seed(self, seed: Seeds, starting: np.ndarray) -> None:
        """An episode keeps its random generator, unless it starts now and has been given a seed."""
        seeds = self._seed_of_each(seed)
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        if not self.dynamics.rngs:
            self.dynamics.rngs = [_generator(own_seed) for own_seed in seeds]
            return
        for row, own_seed in enumerate(seeds):
            if own_seed is not None and starting[row]:
                self.dynamics.rngs[row] = _generator(own_seed)

    def _seed_of_each(self, seed: Seeds) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not isinstance(seed, Sized) or isinstance(seed, str):
            first = checked_seed(seed)
            return range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise UserError(f"got {len(seed)} seeds for {self.num_envs} environments")
        return [None if own_seed is None else checked_seed(own_seed) for own_seed in seed]


class MazeGazeVectorEnv(BatchEnv):
    """`num_envs` episodes at once. With equal seeds they are the episodes that `SyncVectorEnv` gives."""

    def reset(self, *, seed: Seeds = None, options: dict[str, Any] | None = None) -> tuple[Observation, dict[str, Any]]:
        starting = self._begin(seed, options)
        observations, infos = self.dynamics.report()
        return observations, _with_masks(infos, starting)

    def step(self, actions: ArrayLike) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict]:
        dynamics = self.dynamics
        actions = as_actions(actions, self._action_shape)
        if self.autoreset_mode is AutoresetMode.NEXT_STEP and any_of(dynamics.over):
            rewards = self._move_or_restart(actions)
        else:
            rewards = dynamics.move(actions)
        terminated = dynamics.over.copy()
        truncated = np.zeros(self.num_envs, bool)

        final_infos = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and any_of(terminated):
            final_infos = self._final_infos(terminated)
            dynamics.reset(np.flatnonzero(terminated))

        observations, infos = dynamics.report()
        in_every_episode = ~truncated
        return observations, rewards, terminated, truncated, _with_masks(infos, in_every_episode) | final_infos

    def _move_or_restart(self, actions: np.ndarray) -> np.ndarray:
        """The rewards of a step that ended episodes spend on their reset. Those ignore their actions, and earn 0."""
        ended = self.dynamics.over.copy()
        rewards = self.dynamics.move(actions, skip_ended=True)
        rewards = np.where(ended, 0.0, rewards)
        self.dynamics.reset(np.flatnonzero(ended))
        return rewards

    def _final_infos(self, ended: np.ndarray) -> dict[str, Any]:
        """The last observations and infos of the episodes that a same-step reset is about to replace."""
        observations, infos = self.dynamics.report()
        final_observations = np.full(self.num_envs, None)
        for row in np.flatnonzero(ended).tolist():
            final_observations[row] = row_of(observations, row)
        for batch in infos.values():
            batch[~ended] = 0
        final = {"final_obs": final_observations, "final_info": _with_masks(infos, ended)}
        return _with_masks(final, ended)


def _generator(seed: int | None) -> np.random.Generator:
    """The one that a single environment makes from this seed."""
    generator, _ = seeding.np_random(seed)
    return generator


def _with_masks(info: dict[str, Any], present: np.ndarray) -> dict[str, Any]:
    """Gymnasium's batched infos say under `_name` which environments have a `name`."""
    return info | {f"_{name}": present.copy() for name in info}
