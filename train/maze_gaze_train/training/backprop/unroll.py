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


class Saccade(NamedTuple):
    landed: Tensor
    true_ball: Tensor


def take_turn(network: GazeNetwork, envs: TorchEnv, last: Output, gaze_gradient: Tensor) -> tuple[Saccade, Output]:
    """The saccade that the `last` output asked for, and the network's next. Compiled, the fovea fuses with it."""
    saccade, obs = _saccade(envs, last.gaze, gaze_gradient)
    return saccade, _look(network, obs, last.memory)


def _saccade(envs: TorchEnv, gaze: Tensor, gaze_gradient: Tensor) -> tuple[Saccade, Tensors]:
    """`gaze_gradient` scales what later steps send back through the gaze. That passes the field's edge too."""
    gradient_only = gaze - gaze.detach()
    aim = envs.field.clip(gaze.detach()) + gaze_gradient * gradient_only
    obs, _, _, _, info = envs.step(envs.field.to_action(aim))
    landing_error = info["gaze"] - aim
    return Saccade(gaze + landing_error, info["ball"]), obs


def _look(network: GazeNetwork, obs: Tensors, memory: Any) -> Output:
    output = network(network.glimpse(obs), memory)
    network.check_output(output, len(obs["image"]))
    return output


def unroll(
    network: GazeNetwork,
    envs: TorchEnv,
    obs: Tensors,
    steps: int,
    gaze_gradient: float = 1.0,
    take_turn: Callable[..., tuple[Saccade, Output]] = take_turn,
) -> Unroll:
    """From the `obs` of a reset. `take_turn` may be a compiled one."""
    entrance = envs.to_pixels(obs["entrance"])
    damping = torch.full((), gaze_gradient, device=envs.device)  # a float would be compiled in
    outputs = [_look(network, obs, memory=None)]
    saccades = []
    for _ in range(steps - 1):
        saccade, output = take_turn(network, envs, outputs[-1], damping)
        saccades.append(saccade)
        outputs.append(output)
    last_saccade, _ = _saccade(envs, outputs[-1].gaze, damping)
    saccades.append(last_saccade)

    return Unroll(
        gaze=torch.stack([saccade.landed for saccade in saccades]),
        ball=_stacked([output.ball for output in outputs]),
        true_ball=torch.stack([saccade.true_ball for saccade in saccades]),
        entrance=entrance,
        exit=envs.tensors.exits,
        features=_stacked([output.features for output in outputs]),
        memory=[output.memory for output in outputs],
        mazes=envs.dynamics.mazes,
    )


def _stacked(by_step: list[Any]) -> Tensor | None:
    if any(tensor is None for tensor in by_step):
        return None
    return torch.stack(by_step)
