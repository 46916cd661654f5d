"""The ceiling: an observer who knows how mazes and noise are made, and sees only the observations."""

import numpy as np
import torch
from scipy import ndimage

from maze_gaze_agents.core.agent import Agent, Observation, is_last_step
from maze_gaze_agents.observers.belief import Belief
from maze_gaze_agents.observers.walkers import Visits
from maze_gaze_env import Fovea
from maze_gaze_env.task.field import CELLS_PER_STEP

_CERTAIN = 0.9995
_LITTLE_DOUBT = 0.5  # cells' worth
_DISCOUNT = 0.2  # of a doubt, for each cell's worth of doubt before it. Doubt far ahead is too diffuse to aim at


class IdealObserver(Agent):
    """Looks where it expects to learn most about the solution, and at the exit once sure or out of time.

    With `informative=False` it looks at the likeliest ball instead.
    """

    fovea: Fovea

    def __init__(self, fovea: Fovea, informative: bool = True) -> None:
        self.fovea = fovea
        self.informative = informative

    def reset(self, n: int, seed: int | None = None) -> None:
        super().reset(n, seed)
        self.belief = Belief(self.fovea)

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field = self.field_of(obs)
        self.belief.observe(obs)
        last_steps = is_last_step(obs, self.belief.glimpses - 1)
        worth = self._worth_of_a_glimpse(field.size)
        balls = []
        gazes = []
        for solution, last_step in zip(self.belief.solutions(), last_steps, strict=True):
            balls.append(_likeliest_ball(solution, field.size, CELLS_PER_STEP * self.belief.glimpses))
            if self.informative:
                gazes.append(_next_gaze(solution, field.size, worth, last_step))
            else:
                gazes.append(balls[-1])
        self.ball = _pixels(balls, field.size)
        return field.to_action(_pixels(gazes, field.size))

    def _worth_of_a_glimpse(self, size: int) -> np.ndarray:
        """The share of a doubt that a glimpse is expected to remove, at each offset in cells, as a spectrum."""
        layer = self.belief.layer
        middle = torch.full((1, 2), 2.0 * size)
        m = layer.mask(middle, 4 * size, 4 * size)[0, 0, ::2, ::2]  # twice the maze, so that no offset wraps round
        removed = -torch.expm1(-layer.evidence(m, m) / 2)
        return np.fft.rfft2(np.fft.ifftshift(removed.double().numpy()))


def _likeliest_ball(solution: Visits, size: int, hop: int) -> int:
    there = np.select([solution.hop < hop, solution.hop == hop], [solution.ending, solution.passing], 0)
    return int(np.bincount(solution.cell, there, size**2).argmax())


def _next_gaze(solution: Visits, size: int, worth: np.ndarray, last_step: bool) -> int:
    """The likeliest exit, or else the cell whose glimpse is expected to settle most doubt."""
    exits = np.bincount(solution.cell, solution.ending, size**2).reshape(size, size)
    near_exits = ndimage.correlate(exits, np.ones((3, 3)), mode="constant")  # a neighbouring cell also counts
    doubt = _doubt(solution, size)
    # Being sure of the exit is not enough: a long distractor can pass for the solution until the link is looked at.
    is_settled = near_exits.max() > _CERTAIN and doubt.sum() < _LITTLE_DOUBT
    if last_step or is_settled:
        return int((near_exits + 0.01 * exits).argmax())  # among equals, the likeliest cell itself
    spectrum = np.fft.rfft2(doubt, (2 * size, 2 * size))
    settled = np.fft.irfft2(spectrum * worth)  # by a glimpse at each cell
    return int(settled[:size, :size].argmax())


def _doubt(solution: Visits, size: int) -> np.ndarray:
    """(size, size): how unsure it is that each cell is on the path. The first doubts along the path count most."""
    on_path = np.bincount(solution.cell, solution.passing, size**2).clip(max=1)
    doubt = solution.passing * (1 - on_path[solution.cell])
    at_hop = np.bincount(solution.hop, doubt)
    before_hop = at_hop.cumsum() - at_hop
    discounts = _DISCOUNT**before_hop
    return np.bincount(solution.cell, doubt * discounts[solution.hop], size**2).reshape(size, size)


def _pixels(cells: list[int], size: int) -> np.ndarray:
    y, x = np.divmod(cells, size)
    return 2 * np.stack([x, y], axis=1).astype(np.float32)
