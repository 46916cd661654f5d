"""The paper's objectives, as published and in the gentler form that the fast recipe learns from."""

from typing import NamedTuple

import torch
from torch import Tensor

from maze_gaze_agents.networks import Output
from maze_gaze_env.field import CELLS_PER_STEP, Field
from maze_gaze_env.rewards import OBJECTIVES
from maze_gaze_train.backprop.mazes import Batch
from maze_gaze_train.recipes import Backprop

_LOST_WEIGHT = 0.05


class Errors(NamedTuple):
    """An unroll beside the truth. Each is (steps, n, ...)."""

    gaze: Tensor
    true_ball: Tensor
    from_exit: Tensor  # the gaze's squared distance
    from_ball: Tensor  # the guessed ball's
    outputs: list[Output]

    @classmethod
    def of(cls, batch: Batch, outputs: list[Output]) -> "Errors":
        gaze, ball = torch.stack([out.gaze for out in outputs]), torch.stack([out.ball for out in outputs])
        cells = CELLS_PER_STEP * torch.arange(1, len(outputs) + 1, device=gaze.device)
        true_ball = batch.paths[:, cells.clamp(max=batch.paths.shape[1] - 1)].transpose(0, 1)
        from_exit, from_ball = (gaze - batch.paths[:, -1]).square().sum(2), (ball - true_ball).square().sum(2)
        return cls(gaze, true_ball, from_exit, from_ball, outputs)

    def last(self, objective: str) -> Tensor:
        """(n,) pixels by which the last step missed: the ball, or under EXIT the exit."""
        return (self.from_exit if objective == "exit" else self.from_ball)[-1].detach().sqrt()


def squared_loss(errors: Errors, recipe: Backprop) -> Tensor:
    """The mean squared error, over steps, episodes and the two coordinates."""
    weights = OBJECTIVES[recipe.objective]
    return (weights.gaze * errors.from_exit + weights.ball * errors.from_ball).mean() / 2


def distance_loss(errors: Errors, recipe: Backprop) -> Tensor:
    """Distance, softened within a pixel, with the root of the weights that squared errors have."""
    weights, steps = OBJECTIVES[recipe.objective], len(errors.gaze)
    lateness = (torch.arange(1, steps + 1, device=errors.gaze.device) / steps)[:, None] ** recipe.late_exit
    from_exit, from_ball = (errors.from_exit + 1).sqrt(), (errors.from_ball + 1).sqrt()
    loss = weights.gaze**0.5 * lateness * from_exit + weights.ball**0.5 * from_ball
    if weights.ball and recipe.lost:
        lost = torch.cat([torch.zeros_like(errors.from_ball[:1]), errors.from_ball[:-1]]) > recipe.lost**2
        loss = torch.where(lost, _LOST_WEIGHT * loss, loss)
    if weights.ball and recipe.network == "tracer":  # its features are a probability map of the ball
        maps, (x, y) = torch.stack([out.features for out in errors.outputs]), (errors.true_ball / 2).long().unbind(2)
        chance = maps.flatten(2).gather(2, (y * maps.shape[-1] + x)[..., None])[..., 0]
        loss = 0.1 * loss - chance.clamp(min=1e-20).log()
    # Beyond the field nothing is seen, so no other gradient would bring the gaze back.
    astray = (errors.gaze - Field(recipe.size).clip(errors.gaze)).abs().sum(2)
    return (loss + 0.1 * astray).mean()
