"""The task's dynamics in tensors, through which gradients flow.

NumPy's `Dynamics` begins each episode: it lays the maze and the ball's track. The saccade and the fovea restate its
compiled kernels, and `tests/test_torch_env.py` holds the two together.
"""

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.differentiable.devices import generator_on
from maze_gaze_agents.differentiable.fovea import FoveaLayer
from maze_gaze_env.task.dynamics import Dynamics
from maze_gaze_env.task.field import EXIT_RADIUS
from maze_gaze_env.task.rewards import REWARDS

Tensors = dict[str, Tensor]


class TorchDynamics:
    """The episodes that `starts` has just begun. Positions are in pixels. Nothing here makes the host wait."""

    def __init__(self, starts: Dynamics, device: torch.device, noise: Tensor | None) -> None:
        """`noise` is standard normal, (budget + 1, n, 1, side, side). By default it comes from the episodes' seeds."""
        self.settings = starts.settings
        self.field = starts.field
        self.budget = starts.budget
        self.device = device
        self.fovea = FoveaLayer(self.settings.fovea)
        self.rows = torch.arange(starts.n, device=device)

        self._take_mazes(starts)
        self.gaze = self._tensor(starts.scanpath[:, 0])
        self.steps = torch.zeros_like(self.rows)
        self.squared_miss = self._squared_miss()
        self.reward = REWARDS[self.settings.reward](self.settings.terms, torch, torch.zeros(starts.n, device=device))

        generator = self._generator(starts.noise_keys)
        self.motor_noise = self._draw_motor_noise(generator, starts.n)
        self.noise = self._draw_noise(generator, starts.n) if noise is None else noise

    def restart(self, starts: Dynamics, starting: np.ndarray) -> None:
        """Take over only the episodes that are `starting`, (n,) booleans. The others keep their gradients."""
        rows = torch.tensor(np.flatnonzero(starting), device=self.device)
        self._take_mazes(starts)
        self.gaze = self.gaze.index_copy(0, rows, self._tensor(starts.scanpath[starting, 0]).to(self.gaze))
        self.steps = self.steps.index_fill(0, rows, 0)
        self.squared_miss = self._squared_miss()
        self.reward.reset(rows)

        generator = self._generator(starts.noise_keys[starting])
        self.motor_noise = self.motor_noise.index_copy(1, rows, self._draw_motor_noise(generator, len(rows)))
        self.noise = self.noise.index_copy(1, rows, self._draw_noise(generator, len(rows)).to(self.noise))

    def move(self, actions: Tensor) -> Tensor:
        """Make a saccade in each episode, and return the rewards. One that has ended stays at its last step."""
        origin = self.gaze if self.settings.relative_actions else self.field.center
        gaze = self.field.clip(origin + self.field.radius * actions[:, :2].clip(-1, 1))
        if self.settings.motor_noise > 0:
            amplitude = torch.linalg.vector_norm(gaze - self.gaze, dim=1, keepdim=True)
            sd = self.settings.motor_noise * amplitude
            gaze = self.field.clip(gaze + sd * self.motor_noise[self.steps, self.rows])

        self.gaze = gaze
        self.steps = (self.steps + 1).clamp(max=self.budget)
        self.squared_miss = self._squared_miss()
        return self.reward.pay(self, actions)

    def report(self) -> tuple[Tensors, Tensors]:
        """Observations and infos, in fresh tensors."""
        observations = {
            "image": self.fovea(self.images, self.gaze, self.noise[self.steps, self.rows]),
            "gaze": self.field.to_action(self.gaze),
            "entrance": self.field.to_action(self.track[:, 0]),
            "time": self.steps[:, None] / self.budget,
        }
        infos = {
            "gaze": self.gaze.clone(),
            "ball": self.ball,
            "exit": self.exits.clone(),
            "is_success": self.squared_miss <= EXIT_RADIUS**2,
        }
        return observations, infos

    @property
    def ball(self) -> Tensor:
        return self.track[self.rows, self.steps]

    @property
    def over(self) -> Tensor:
        return self.steps == self.budget

    def on_last_step(self, values: Tensor) -> Tensor:
        return torch.where(self.over, values, 0.0)

    def _take_mazes(self, starts: Dynamics) -> None:
        self.images = self._tensor(starts.mazes.images[:, None])
        self.paths = self._tensor(starts.paths)
        self.lengths = self._tensor(starts.lengths)
        self.track = self._tensor(starts.track)
        self.exits = self._tensor(starts.exits)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device).float()

    def _squared_miss(self) -> Tensor:
        return (self.gaze - self.exits).square().sum(1)

    def _generator(self, keys: np.ndarray) -> torch.Generator:
        return generator_on(self.device).manual_seed(int(keys.sum()))

    def _draw_motor_noise(self, generator: torch.Generator, n: int) -> Tensor:
        return torch.randn(self.budget + 1, n, 2, generator=generator, device=self.device)

    def _draw_noise(self, generator: torch.Generator, n: int) -> Tensor:
        return torch.randn(self.budget + 1, n, *self.images.shape[1:], generator=generator, device=self.device)
