"""A network's episodes in `TorchEnv`, beside the truth."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from maze_gaze_agents.differentiable.dynamics import Tensors
from maze_gaze_agents.differentiable.env import TorchEnv
from maze_gaze_agents.networks import GazeNetwork, Output
from maze_gaze_env import MazeSet


class Unroll(NamedTuple):
    """What an objective is a function of. Positions are (steps, n, 2) pixels, after each step, unless they say."""

    gaze: Tensor  # where each saccade landed, or would have if the field had no edge
    ball: Tensor | None  # the network's guess
    true_ball: Tensor
    entrance: Tensor  # (n, 2)
    exit: Tensor  # (n, 2)
    features: Tensor | None  # (steps, n, ...)
    memory: list[Any]  # after each step
    mazes: MazeSet  # in NumPy

    @property
    def saccades(self) -> Tensor:
        """(steps, n, 2): from each gaze to the next."""
        return self.gaze.diff(dim=0, prepend=self.entrance[None])


class Turn(NamedTuple):
    """One step of the network, and one of the environment."""

    output: Output
    landed: Tensor
    true_ball: Tensor
    obs: Tensors


def take_turn(network: GazeNetwork, envs: TorchEnv, obs: Tensors, memory: Any, gaze_gradient: Tensor) -> Turn:
    """`gaze_gradient` scales what later steps send back through the gaze. That passes the field's edge too."""
    glimpse = network.glimpse(obs)
    output = network(glimpse, memory)
    network.check_output(output, envs.num_envs)

    gradient_only = output.gaze - output.gaze.detach()
    aim = envs.field.clip(output.gaze.detach()) + gaze_gradient * gradient_only
    obs, _, _, _, info = envs.step(envs.to_action(aim))
    landing_error = info["gaze"] - aim
    return Turn(output, output.gaze + landing_error, info["ball"], obs)


def unroll(
    network: GazeNetwork,
    envs: TorchEnv,
    obs: Tensors,
    steps: int,
    gaze_gradient: float = 1.0,
    take_turn: Callable[..., Turn] = take_turn,
) -> Unroll:
    """From the `obs` of a reset. `take_turn` may be a compiled one."""
    entrance = envs.to_pixels(obs["entrance"])
    damping = torch.full((), gaze_gradient, device=envs.device)  # a float would be compiled in
    memory = None
    turns = []
    for _ in range(steps):
        turn = take_turn(network, envs, obs, memory, damping)
        turns.append(turn)
        obs = turn.obs
        memory = turn.output.memory

    return Unroll(
        gaze=torch.stack([turn.landed for turn in turns]),
        ball=_stacked([turn.output.ball for turn in turns]),
        true_ball=torch.stack([turn.true_ball for turn in turns]),
        entrance=entrance,
        exit=envs.tensors.exits,
        features=_stacked([turn.output.features for turn in turns]),
        memory=[turn.output.memory for turn in turns],
        mazes=envs.dynamics.mazes,
    )


def _stacked(by_step: list[Any]) -> Tensor | None:
    if any(tensor is None for tensor in by_step):
        return None
    return torch.stack(by_step)
