"""`MazeGaze-v0` as a batch of tensors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch import Tensor

from maze_gaze_agents.differentiable.devices import as_device
from maze_gaze_agents.differentiable.dynamics import Tensors, TorchDynamics
from maze_gaze_env.support.arrays import as_array
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.dynamics import episode_is_over, wrong_shape
from maze_gaze_env.task.starts import check_options
from maze_gaze_env.vector import BatchEnv, Seeds

MAX_NOISE_PIXELS = 4_000_000_000  # an episode's noise is drawn as it begins


class TorchEnv(BatchEnv):
    """Gymnasium's vector API in tensors, on any device. Takes the settings of `MazeGaze-v0`.

    The seen image and the rewards carry gradients back to the actions. With equal seeds, the mazes are those of
    `gym.make_vec`. Every episode has the same length, so the host knows when each ends without asking the device.
    """

    tensors: TorchDynamics

    def __init__(self, num_envs: int = 1, device: str | torch.device = "cpu", **settings: Any) -> None:
        super().__init__(num_envs, **settings)
        self.device = as_device(device)
        self.field = self.dynamics.field
        self.max_saccades = self.dynamics.budget
        self.noise_shape = (self.max_saccades + 1, num_envs, 1, self.field.side, self.field.side)
        if np.prod(self.noise_shape) > MAX_NOISE_PIXELS:
            raise UserError(
                f"{num_envs:,} episodes of {self.max_saccades:,} saccades would see over {MAX_NOISE_PIXELS:,} pixels: "
                "lower num_envs or max_saccades"
            )
        self._steps_to_an_end = 0  # of the episodes that end first
        self._further_steps = np.zeros(num_envs, int)  # that each has beyond those

    def reset(self, *, seed: Seeds = None, options: dict[str, Any] | None = None) -> tuple[Tensors, dict[str, Any]]:
        """The options are `maze`, `gaze` and `reset_mask`, as in `gym.make_vec`, and `noise`."""
        if options is None:
            options = {}
        check_options(options)
        noise = self._given_noise(options)
        on_the_host = {name: _on_the_host(value) for name, value in options.items() if name != "noise"}
        starting = self._begin(seed, on_the_host)
        self._take_over(starting, noise)
        observations, infos = self.tensors.report()
        return observations, _with_masks(infos, self._mask(starting))

    def step(self, actions: Any) -> tuple[Tensors, Tensor, Tensor, Tensor, dict[str, Any]]:
        actions = self._as_actions(actions)
        if self._steps_to_an_end == 0:
            rewards = self._move_or_restart(actions)
        else:
            rewards = self.tensors.move(actions)
            self._steps_to_an_end -= 1
        terminated = self.tensors.over
        truncated = torch.zeros_like(terminated)
        if self.render_mode is not None:
            self._keep_for_rendering()

        final_infos = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._steps_to_an_end == 0:
            final_infos = self._restart_at_once(terminated)

        observations, infos = self.tensors.report()
        in_every_episode = ~truncated
        return observations, rewards, terminated, truncated, _with_masks(infos, in_every_episode) | final_infos

    def to_pixels(self, action: Any) -> Any:
        """Positions in action units, as maze pixels."""
        return self.field.to_pixels(self._as_tensor("an action", action))

    def to_action(self, pixels: Any) -> Any:
        """Positions in maze pixels, as action units."""
        return self.field.to_action(self._as_tensor("a position", pixels))

    def _as_tensor(self, name: str, value: Any) -> Tensor:
        """In float32, unless it is a tensor of float64, as `gradcheck` gives."""
        if not isinstance(value, Tensor):
            value = torch.from_numpy(as_array(name, value, np.float32))
        return value.to(self.device, torch.promote_types(value.dtype, torch.float32))

    def _as_actions(self, actions: Any) -> Tensor:
        actions = self._as_tensor("an action", actions)
        if actions.shape != self._action_shape:
            raise wrong_shape(tuple(actions.shape), self._action_shape)
        return actions

    def _given_noise(self, options: Mapping[str, Any]) -> Tensor | None:
        if options.get("noise") is None:
            return None
        if "reset_mask" in options:
            raise UserError("the option noise is for the whole batch: leave it out, or leave out reset_mask")
        noise = self._as_tensor("the noise", options["noise"])
        if noise.shape != self.noise_shape:
            raise UserError(f"the noise must have shape {self.noise_shape}, not {tuple(noise.shape)}")
        return noise

    def _mask(self, flags: np.ndarray) -> Tensor:
        return torch.tensor(flags, device=self.device)

    @torch.compiler.disable
    def _take_over(self, starting: np.ndarray, noise: Tensor | None = None) -> None:
        """Move the episodes that NumPy has just begun to the device. A whole batch is cut loose from the last one."""
        if starting.all():
            self.tensors = TorchDynamics(self.dynamics, self.device, noise)
        else:
            self.tensors.restart(self.dynamics, starting)
        steps_left = np.where(starting, self.max_saccades, self._steps_to_an_end + self._further_steps)
        self._steps_to_an_end = int(steps_left.min())
        self._further_steps = steps_left - self._steps_to_an_end

    def _restart_the_ended(self) -> None:
        ended = self._further_steps == 0
        self.dynamics.reset(np.flatnonzero(ended))
        self._take_over(ended)

    @torch.compiler.disable
    def _move_or_restart(self, actions: Tensor) -> Tensor:
        """The rewards of a step that ended episodes spend on their reset. Those ignore their actions, and earn 0."""
        self.dynamics.require_started()
        if self.autoreset_mode is AutoresetMode.DISABLED:
            raise episode_is_over()
        ended = self._further_steps == 0
        if ended.all():
            self._restart_the_ended()
            return torch.zeros(self.num_envs, device=self.device)

        has_ended = self._mask(ended)
        rewards = self.tensors.move(torch.where(has_ended[:, None], 0.0, actions))
        self._steps_to_an_end -= 1
        self._restart_the_ended()
        return torch.where(has_ended, 0.0, rewards)

    @torch.compiler.disable
    def _restart_at_once(self, ended: Tensor) -> dict[str, Any]:
        """Returns the last observations and infos of the episodes that it replaces."""
        observations, infos = self.tensors.report()
        self._restart_the_ended()
        return _with_masks({"final_obs": observations, "final_info": _with_masks(infos, ended)}, ended)

    @torch.compiler.disable
    def _keep_for_rendering(self) -> None:
        """Frames are drawn from NumPy's dynamics, so this alone makes the host wait."""
        self.dynamics.steps[:] = _on_the_host(self.tensors.steps)
        self.dynamics.scanpath[self.dynamics.rows, self.dynamics.steps] = _on_the_host(self.tensors.gaze)


def _on_the_host(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.numpy(force=True)
    return value


def _with_masks(info: Mapping[str, Any], present: Tensor) -> dict[str, Any]:
    """Gymnasium's batched infos say under `_name` which environments have a `name`."""
    return {**info, **{f"_{name}": present for name in info}}
