"""One step of a gaze network, and the agent that runs such a network in the environment."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from maze_gaze_agents.agent import Agent, Observation
from maze_gaze_agents.fovea import FoveaLayer
from maze_gaze_agents.observations import position
from maze_gaze_env import Field, Fovea

_EPISODES_AT_ONCE = 32  # keeps a network's activations in the processor's cache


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
    def __init__(self, fovea: Fovea, size: int = 20) -> None:
        super().__init__()
        self.fovea, self.field = FoveaLayer(fovea), Field(size)

    def forward(self, glimpse: Glimpse, memory: Any = None) -> Output:
        """`memory` is None on an episode's first step."""
        raise NotImplementedError

    def look(self, image: Tensor, gaze: Tensor, entrance: Tensor, noise: Tensor, memory: Any) -> Output:
        """A step on the true image, through the fovea, as in training."""
        m = self.fovea.mask(gaze, *image.shape[2:])
        return self(Glimpse(self.fovea.see(image, m, noise), m, entrance), memory)

    def glimpse(self, obs: Observation) -> Glimpse:
        """What the environment's observation shows."""
        seen = torch.tensor(obs["image"])
        return Glimpse(seen, self.fovea.mask(position(obs, "gaze"), *seen.shape[2:]), position(obs, "entrance"))


class NetworkAgent(Agent):
    def __init__(self, network: GazeNetwork, simulates_ball: bool = True) -> None:
        self.network, self.simulates_ball = network.eval(), simulates_ball
        self.fovea = network.fovea.fovea

    def reset(self, n: int, seed: int | None = None) -> None:
        super().reset(n, seed)
        self._memories: list[Any] = [None] * -(-n // _EPISODES_AT_ONCE)

    @torch.no_grad()
    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field = self.field_of(obs)
        parts = zip(*(x.split(_EPISODES_AT_ONCE) for x in self.network.glimpse(obs)), strict=True)
        self.outputs = [self.network(Glimpse(*p), m) for p, m in zip(parts, self._memories, strict=True)]
        self._memories = [output.memory for output in self.outputs]
        if self.simulates_ball:
            self.ball = torch.cat([output.ball for output in self.outputs]).numpy()
        gaze = torch.cat([output.gaze for output in self.outputs])
        return field.to_action(gaze).clamp(-1, 1).numpy()
