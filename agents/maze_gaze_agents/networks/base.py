"""One step of a gaze network, and the agent that runs such a network in the environment."""

from contextlib import AbstractContextManager
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from maze_gaze_agents.core.agent import Agent, Observation
from maze_gaze_agents.differentiable.batches import in_batches, threads_kept_for_batches
from maze_gaze_agents.differentiable.fovea import FoveaLayer
from maze_gaze_agents.differentiable.observations import position, rows_of
from maze_gaze_env import Field, Fovea


class Glimpse(NamedTuple):
    seen: Tensor  # (n, 1, side, side)
    m: Tensor  # (n, 1, side, side): the fovea's acuity
    entrance: Tensor  # (n, 2) pixels


class Output(NamedTuple):
    gaze: Tensor  # (n, 2) pixels: where to look next
    ball: Tensor  # (n, 2) pixels
    memory: Any  # for the next step
    features: Tensor  # what the outputs were read from


class GazeNetwork(nn.Module):
    """A subclass gives `forward`. The rest is how it tells a trainer what it needs."""

    name: ClassVar[str]
    fits_any_size: ClassVar[bool] = False
    """Whether one set of weights serves mazes of every size."""
    suits_bfloat16: ClassVar[bool] = False
    """Whether it may be trained under autocast."""
    can_be_tied: ClassVar[bool] = False
    """Whether it has a `tied`."""

    def __init__(self, fovea: Fovea, size: int = 20) -> None:
        super().__init__()
        self.fovea = FoveaLayer(fovea)
        self.field = Field(size)

    def forward(self, glimpse: Glimpse, memory: Any = None) -> Output:
        """`memory` is None on an episode's first step. Several threads may call this at once, each on its own batch."""
        raise NotImplementedError

    def tied(self, trained: bool) -> nn.Module:
        """A twin whose weights are parametrized so that turning the maze turns the outputs.

        The twin's `parameters()` are what to optimise, and it has an attribute for each of this network's weights.
        They start as this network's if `trained`, and else at random.
        """
        raise NotImplementedError

    def ball_log_likelihood(self, features: Tensor, ball: Tensor) -> Tensor | None:
        """(steps, n) of the true `ball` (steps, n, 2), if the stacked `features` are a distribution over it."""
        return None

    def more_precisely(self) -> AbstractContextManager[None] | None:
        """A context in which to redo an update whose gradient overflowed, if this network's can."""
        return None

    def look(self, image: Tensor, gaze: Tensor, entrance: Tensor, noise: Tensor, memory: Any) -> Output:
        """A step on the true image, through the fovea, as in training."""
        m = self.fovea.mask(gaze, *image.shape[2:])
        seen = self.fovea.see(image, m, noise)
        return self(Glimpse(seen, m, entrance), memory)

    def glimpse(self, obs: Observation) -> Glimpse:
        """What the environment's observation shows."""
        seen = torch.tensor(obs["image"])
        m = self.fovea.mask(position(obs, "gaze"), *seen.shape[2:])
        return Glimpse(seen, m, position(obs, "entrance"))


class NetworkAgent(Agent):
    def __init__(self, network: GazeNetwork, simulates_ball: bool = True) -> None:
        self.network = network.eval()
        self.simulates_ball = simulates_ball
        self.fovea = network.fovea.fovea

    def reset(self, n: int, seed: int | None = None) -> None:
        super().reset(n, seed)
        self._memories: dict[int, Any] = {}  # of each batch, by its first row

    @torch.no_grad()
    @threads_kept_for_batches()
    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field = self.field_of(obs)

        memories = {}

        def step_some(rows: slice) -> Output:
            glimpse = self.network.glimpse(rows_of(obs, rows))
            output = self.network(glimpse, self._memories.get(rows.start))
            memories[rows.start] = output.memory
            return output

        self.outputs = in_batches(step_some, len(obs["image"]), pixels_each=field.side**2)
        self._memories = memories
        if self.simulates_ball:
            self.ball = torch.cat([output.ball for output in self.outputs]).numpy()
        gaze = torch.cat([output.gaze for output in self.outputs])
        return field.to_action(gaze).clamp(-1, 1).numpy()
