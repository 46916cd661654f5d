"""The agent that runs a gaze network in the environment."""

from typing import Any

import numpy as np
import torch

from maze_gaze_agents.core.agent import Agent, Observation
from maze_gaze_agents.differentiable.batches import in_batches, threads_kept_for_batches
from maze_gaze_agents.differentiable.observations import rows_of
from maze_gaze_agents.networks.base import GazeNetwork, Output
from maze_gaze_env import Field


class NetworkAgent(Agent):
    outputs: list[Output]
    """After `act`, what the network gave for each part of the batch."""

    def __init__(self, network: GazeNetwork, simulates_ball: bool = True) -> None:
        self.network = network.eval()
        self.simulates_ball = simulates_ball
        self.fovea = network.fovea.fovea

    def reset(self, n: int, seed: int | None = None) -> None:
        super().reset(n, seed)
        self._memories: dict[int, Any] = {}  # of each part of the batch, by its first row

    @torch.no_grad()
    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field = self.field_of(obs)
        self.network.check_size(field.size)
        if self.network.suits_threads:
            with threads_kept_for_batches():
                return self._act(obs, field)
        with torch.random.fork_rng(devices=[]):  # a network that draws at random follows the agent's seed
            torch.default_generator.manual_seed(int(self.rng.integers(2**63)))
            return self._act(obs, field)

    def _act(self, obs: Observation, field: Field) -> np.ndarray:
        memories = {}

        def step_some(rows: slice) -> Output:
            glimpse = self.network.glimpse(rows_of(obs, rows))
            output = self.network(glimpse, self._memories.get(rows.start))
            self.network.check_output(output, len(glimpse.seen))
            memories[rows.start] = output.memory
            return output

        n = len(obs["image"])
        if self.network.suits_threads:
            self.outputs = in_batches(step_some, n, pixels_each=field.side**2)
        else:
            self.outputs = [step_some(slice(0, n))]
        self._memories = memories

        balls = [output.ball for output in self.outputs if output.ball is not None]
        if self.simulates_ball and balls:
            self.ball = torch.cat(balls).numpy()
        gaze = torch.cat([output.gaze for output in self.outputs])
        return field.to_action(gaze).clamp(-1, 1).numpy()
