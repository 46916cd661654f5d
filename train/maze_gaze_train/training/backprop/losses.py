"""The paper's objectives, as published and in the gentler form that the fast recipe learns from, and a user's own."""

import torch
from torch import Tensor

from maze_gaze_agents.core.own_code import code_named
from maze_gaze_agents.networks import GazeNetwork
from maze_gaze_env.support.errors import UserError
from maze_gaze_train.training.backprop.settings import Backprop
from maze_gaze_train.training.backprop.unroll import Unroll

_LOST_WEIGHT = 0.05
_BESIDE_A_LIKELIHOOD = 0.1  # the weight of distance, for a network that also gives the ball's likelihood
_ASTRAY_WEIGHT = 0.1


def loss_of(unroll: Unroll, recipe: Backprop, network: GazeNetwork, finishing: bool) -> Tensor:
    """`finishing` is whether the run has come to its `squared_share`."""
    if recipe.has_own_objective:
        loss = _own_loss(unroll, recipe.objective) + _astray(unroll, network)
    elif finishing:
        loss = _squared_loss(unroll, recipe)
    else:
        loss = _distance_loss(unroll, recipe, network) + _astray(unroll, network)

    if recipe.saccade_cost:
        loss = loss + recipe.saccade_cost * unroll.saccades.norm(dim=2).mean()
    return loss


def scores_the_ball(unroll: Unroll, recipe: Backprop) -> bool:
    """A user's own objective does if moving the true ball changes it."""
    if not recipe.has_own_objective:
        return recipe.objective != "exit"
    transposed = unroll._replace(true_ball=unroll.true_ball.flip(2))
    return not torch.equal(_own_loss(unroll, recipe.objective), _own_loss(transposed, recipe.objective))


def last_errors(unroll: Unroll, of_the_ball: bool) -> Tensor:
    """(n,) pixels by which the last step missed: the ball, or else the exit."""
    if not of_the_ball or unroll.ball is None:
        miss = unroll.gaze[-1] - unroll.exit
    else:
        miss = unroll.ball[-1] - unroll.true_ball[-1]
    return miss.detach().norm(dim=1)


def _squared_loss(unroll: Unroll, recipe: Backprop) -> Tensor:
    """The mean squared error, over steps, episodes and the two coordinates."""
    weights = recipe.weights
    return (weights.gaze * _from_exit(unroll) + weights.ball * _from_ball(unroll, recipe)).mean() / 2


def _distance_loss(unroll: Unroll, recipe: Backprop, network: GazeNetwork) -> Tensor:
    """Distance, softened within a pixel, with the root of the weights that squared errors have."""
    weights = recipe.weights
    steps = len(unroll.gaze)
    elapsed = torch.arange(1, steps + 1, device=unroll.gaze.device)[:, None] / steps
    from_ball = _from_ball(unroll, recipe)
    to_exit = (_from_exit(unroll) + 1).sqrt()
    to_ball = (from_ball + 1).sqrt()
    loss = weights.gaze**0.5 * elapsed**recipe.late_exit * to_exit + weights.ball**0.5 * to_ball
    if not weights.ball:
        return loss.mean()

    if recipe.lost:
        a_step_before = torch.cat([torch.zeros_like(from_ball[:1]), from_ball[:-1]])
        loss = torch.where(a_step_before > recipe.lost**2, _LOST_WEIGHT * loss, loss)
    if unroll.features is not None:
        log_likelihood = network.ball_log_likelihood(unroll.features, unroll.true_ball)
        if log_likelihood is not None:
            loss = _BESIDE_A_LIKELIHOOD * loss - log_likelihood
    return loss.mean()


def _from_exit(unroll: Unroll) -> Tensor:
    """(steps, n): the gaze's squared distance."""
    return (unroll.gaze - unroll.exit).square().sum(2)


def _from_ball(unroll: Unroll, recipe: Backprop) -> Tensor:
    """(steps, n): the guessed ball's squared distance, or 0 if there is none and it does not count."""
    if unroll.ball is not None:
        return (unroll.ball - unroll.true_ball).square().sum(2)
    if recipe.weights.ball:
        raise UserError(f"{recipe.objective} scores the ball, and {recipe.network} gives none: return one, or use exit")
    return torch.zeros_like(unroll.gaze[..., 0])


def _astray(unroll: Unroll, network: GazeNetwork) -> Tensor:
    """Beyond the field nothing is seen, so no other gradient would bring the gaze back."""
    beyond = unroll.gaze - network.field.clip(unroll.gaze)
    return _ASTRAY_WEIGHT * beyond.abs().sum(2).mean()


def _own_loss(unroll: Unroll, name: str) -> Tensor:
    loss = code_named(name, "objective")(unroll)
    if not isinstance(loss, Tensor) or loss.ndim != 0:
        found = f"shape {tuple(loss.shape)}" if isinstance(loss, Tensor) else f"a {type(loss).__name__}"
        raise UserError(f"the objective {name} must return one number as a tensor, such as a mean(), not {found}")
    if not loss.requires_grad:
        raise UserError(f"the objective {name} has no gradient: it must depend on what the network returned")
    return loss
