"""An episode in torch, and how it compares with the truth."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from maze_gaze_agents.networks import Output
from maze_gaze_env.task.field import CELLS_PER_STEP, Field
from maze_gaze_train.training.backprop.mazes import Batch

Look = Callable[..., Output]  # `GazeNetwork.look`, perhaps compiled


def unroll(look: Look, batch: Batch, noise: Tensor, field: Field, gaze_gradient: float = 1.0) -> list[Output]:
    """Each step's output, for standard normal `noise` (steps, n, 1, side, side)."""
    entrance = batch.paths[:, 0].contiguous()
    gaze = entrance.clone()
    memory = None
    outputs = []
    for epsilon in noise:
        output = look(batch.images, gaze, entrance, epsilon, memory)
        outputs.append(output)
        memory = output.memory

        in_the_field = field.clip(output.gaze.detach())  # as in the environment
        gradient_only = output.gaze - output.gaze.detach()
        gaze = in_the_field + gaze_gradient * gradient_only
    return outputs


class Errors(NamedTuple):
    """An unroll beside the truth. Each is (steps, n, ...)."""

    gaze: Tensor
    true_ball: Tensor
    from_exit: Tensor  # the gaze's squared distance
    from_ball: Tensor  # the guessed ball's
    features: Tensor

    @classmethod
    def of(cls, batch: Batch, outputs: list[Output]) -> "Errors":
        gaze = torch.stack([output.gaze for output in outputs])
        guess = torch.stack([output.ball for output in outputs])
        cells_run = CELLS_PER_STEP * torch.arange(1, len(outputs) + 1, device=gaze.device)
        true_ball = batch.paths[:, cells_run.clamp(max=batch.paths.shape[1] - 1)].transpose(0, 1)
        return cls(
            gaze,
            true_ball,
            from_exit=(gaze - batch.paths[:, -1]).square().sum(2),
            from_ball=(guess - true_ball).square().sum(2),
            features=torch.stack([output.features for output in outputs]),
        )

    def last(self, objective: str) -> Tensor:
        """(n,) pixels by which the last step missed: the ball, or under EXIT the exit."""
        squared = self.from_exit if objective == "exit" else self.from_ball
        return squared[-1].detach().sqrt()
