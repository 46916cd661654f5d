"""The paper's objectives, as published and in the gentler form that the fast recipe learns from."""

import torch
from torch import Tensor

from maze_gaze_agents.networks import GazeNetwork
from maze_gaze_env.task.rewards import OBJECTIVES
from maze_gaze_train.training.backprop.settings import Backprop
from maze_gaze_train.training.backprop.unroll import Errors

_LOST_WEIGHT = 0.05
_BESIDE_A_LIKELIHOOD = 0.1  # the weight of distance, for a network that also gives the ball's likelihood
_ASTRAY_WEIGHT = 0.1


def squared_loss(errors: Errors, recipe: Backprop) -> Tensor:
    """The mean squared error, over steps, episodes and the two coordinates."""
    weights = OBJECTIVES[recipe.objective]
    return (weights.gaze * errors.from_exit + weights.ball * errors.from_ball).mean() / 2


def distance_loss(errors: Errors, recipe: Backprop, network: GazeNetwork) -> Tensor:
    """Distance, softened within a pixel, with the root of the weights that squared errors have."""
    weights = OBJECTIVES[recipe.objective]
    steps = len(errors.gaze)
    elapsed = torch.arange(1, steps + 1, device=errors.gaze.device)[:, None] / steps
    to_exit = (errors.from_exit + 1).sqrt()
    to_ball = (errors.from_ball + 1).sqrt()
    loss = weights.gaze**0.5 * elapsed**recipe.late_exit * to_exit + weights.ball**0.5 * to_ball

    if weights.ball and recipe.lost:
        a_step_before = torch.cat([torch.zeros_like(errors.from_ball[:1]), errors.from_ball[:-1]])
        loss = torch.where(a_step_before > recipe.lost**2, _LOST_WEIGHT * loss, loss)

    log_likelihood = network.ball_log_likelihood(errors.features, errors.true_ball) if weights.ball else None
    if log_likelihood is not None:
        loss = _BESIDE_A_LIKELIHOOD * loss - log_likelihood

    # Beyond the field nothing is seen, so no other gradient would bring the gaze back.
    astray = (errors.gaze - network.field.clip(errors.gaze)).abs().sum(2)
    return (loss + _ASTRAY_WEIGHT * astray).mean()
