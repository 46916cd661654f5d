"""The paper's objectives, and the ways to pay a reward.

A reward is a function of the dynamics just after a saccade, and of the actions that made it. It may keep a
running total in `world.earned`, which starts each episode at zero.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from maze_gaze_env.field import EXIT_RADIUS

if TYPE_CHECKING:
    from maze_gaze_env.dynamics import Dynamics

PATH_RADIUS = 2.0  # a gaze this many pixels from a cell of the path is on the path


class Objective(NamedTuple):
    """The weights of two squared errors: the gaze's from the exit, and the guessed ball's from the true."""

    gaze: float
    ball: float


OBJECTIVES = {"exit": Objective(1, 0), "sim": Objective(0, 1), "hybrid": Objective(1, 10)}


def dense(world: "Dynamics", actions: np.ndarray) -> np.ndarray:
    """The paper's loss, negated, with errors in widths of the field."""
    weights, scale = OBJECTIVES[world.settings.objective], -((2 * world.field.radius) ** -2)
    reward = weights.gaze * scale * world.squared_miss
    if weights.ball:
        guess = world.field.to_pixels(actions[:, 2:].clip(-1, 1))
        reward += weights.ball * scale * np.square(guess - world.ball).sum(1)
    return reward


def delayed(world: "Dynamics", actions: np.ndarray) -> np.ndarray:
    """The same return, paid on the last step."""
    world.earned += dense(world, actions)
    return np.where(world.over, world.earned, 0.0)


def sparse(world: "Dynamics", actions: np.ndarray) -> np.ndarray:
    """1 if the last gaze is on the exit."""
    return (world.over & (world.squared_miss <= EXIT_RADIUS**2)).astype(float)


def progress(world: "Dynamics", actions: np.ndarray) -> np.ndarray:
    """The gain in the share of the path that lies behind the furthest cell looked at."""
    distance = np.linalg.norm(world.mazes.paths - world.gaze[:, None], axis=2)
    share = distance.argmin(1) / (world.mazes.lengths - 1) * (distance.min(1) <= PATH_RADIUS)
    gain = np.maximum(share - world.earned, 0)
    world.earned += gain
    return gain


REWARDS = {"dense": dense, "delayed": delayed, "sparse": sparse, "progress": progress}
