"""The ceiling: an observer who knows how mazes and noise are made, and sees only the observations."""

from functools import lru_cache

import numpy as np
import torch
from scipy import fft, ndimage

from maze_gaze_agents.core.agent import Agent, Observation, is_last_step
from maze_gaze_agents.differentiable.batches import threads_kept_for_batches
from maze_gaze_agents.differentiable.fovea import FoveaLayer
from maze_gaze_agents.observers.belief import Belief
from maze_gaze_agents.observers.visits import Visits, maps_by_hop
from maze_gaze_env import Fovea
from maze_gaze_env.support.compiling import kernel
from maze_gaze_env.task.ball import Ball

_CERTAIN = 0.9995
_TIE = 1e-4  # as a share of the greatest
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
        self._true_ball = Ball()

    def expect_ball(self, ball_speed: float, turn_cost: float) -> None:
        self._true_ball = Ball(ball_speed, turn_cost)

    def reset(self, n: int, seed: int | None = None) -> None:
        super().reset(n, seed)
        self.belief = Belief(self.fovea)

    @threads_kept_for_batches()
    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field = self.field_of(obs)
        self.belief.observe(obs)
        last_steps = is_last_step(obs, self.belief.glimpses - 1)
        ball_hop = int(self._true_ball.stride) * self.belief.glimpses
        worth = _worth_of_a_glimpse(self.fovea, field.size)

        def choose(solutions: list[Visits], rows: slice) -> np.ndarray:
            maps = np.zeros((3, len(solutions), field.size**2))
            resolvable = self.belief.resolvable(rows)
            for i, solution in enumerate(solutions):
                _add_to_maps(*maps[:, i], *solution, ball_hop, resolvable[i])
            ball_maps, exits, doubt = maps.reshape(3, -1, field.size, field.size)

            if self._true_ball.is_steady and ball_hop > 0:
                balls = _pixels(_greatest(ball_maps), field.size)
            else:
                entrances = field.to_pixels(obs["entrance"][rows]).round()
                balls = self._on_likeliest_paths(solutions, entrances, field.size)
            if not self.informative:
                return np.stack([balls, balls])
            gazes = _pixels(_next_gaze(exits, doubt, worth, last_steps[rows]), field.size)
            return np.stack([balls, gazes])

        self.ball, gazes = np.concatenate(self.belief.read(choose), axis=1)
        return field.to_action(gazes)

    def _on_likeliest_paths(self, solutions: list[Visits], entrances: np.ndarray, size: int) -> np.ndarray:
        """(n, 2): where a ball would be that ran through the likeliest cell of each hop."""
        last_hop = max(solution.hop.max(initial=1) for solution in solutions)
        paths = []
        for solution, entrance in zip(solutions, entrances, strict=True):
            (maps,) = maps_by_hop([solution], size, range(1, last_hop + 1))
            paths.append(np.vstack([entrance, _pixels(_greatest(maps), size)]))
        return self._true_ball.after(np.array(paths), np.array([self.belief.glimpses]))[:, 0]


@lru_cache(maxsize=16)
def _worth_of_a_glimpse(fovea: Fovea, size: int) -> np.ndarray:
    """The share of a doubt that a glimpse is expected to remove, at each offset in cells, as a spectrum."""
    layer = FoveaLayer(fovea)
    middle = torch.full((1, 2), 2.0 * size)
    m = layer.mask(middle, 4 * size, 4 * size)[0, 0, ::2, ::2]  # twice the maze, so that no offset wraps round
    removed = -torch.expm1(-layer.evidence(m, m) / 2)
    return fft.rfft2(fft.ifftshift(removed.double().numpy()))


def _next_gaze(exits: np.ndarray, doubt: np.ndarray, worth: np.ndarray, last_steps: np.ndarray) -> np.ndarray:
    """(n,): the likeliest exit, or else the cell whose glimpse is expected to settle most doubt."""
    size = exits.shape[-1]
    near_exits = ndimage.correlate(exits, np.ones((1, 3, 3)), mode="constant")  # a neighbouring cell also counts
    cells = _greatest(near_exits + 0.01 * exits)  # among equals, the likeliest cell itself

    # Being sure of the exit is not enough: a long distractor can pass for the solution until the link is looked at.
    is_settled = (near_exits.max((1, 2)) > _CERTAIN) & (doubt.sum((1, 2)) < _LITTLE_DOUBT)
    looks_on = ~(last_steps | is_settled)
    spectrum = fft.rfft2(doubt[looks_on], (2 * size, 2 * size))
    settled = fft.irfft2(spectrum * worth)  # by a glimpse at each cell
    cells[looks_on] = _greatest(settled[:, :size, :size])
    return cells


@kernel()
def _add_to_maps(
    ball: np.ndarray,
    exits: np.ndarray,
    doubt: np.ndarray,
    hop: np.ndarray,
    cell: np.ndarray,
    passing: np.ndarray,
    ending: np.ndarray,
    ball_hop: int,
    resolvable: np.ndarray,
) -> None:
    """The chance of the ball on each cell, that of the exit, and the doubt about it, from the columns of `Visits`.

    Doubt is how unsure it is that a cell is on the path. The first doubts along the path count most.
    """
    off_path = np.ones(len(doubt))
    last_hop = 0
    for row in range(len(hop)):
        if hop[row] < ball_hop:
            ball[cell[row]] += ending[row]
        elif hop[row] == ball_hop:
            ball[cell[row]] += passing[row]
        exits[cell[row]] += ending[row]
        off_path[cell[row]] = max(0, off_path[cell[row]] - passing[row])
        last_hop = max(last_hop, hop[row])

    off_path *= resolvable
    doubt_at_hop = np.zeros(last_hop + 1)
    for row in range(len(hop)):
        doubt_at_hop[hop[row]] += passing[row] * off_path[cell[row]]
    discounts = np.ones(last_hop + 1)
    for earlier in range(last_hop):
        discounts[earlier + 1] = discounts[earlier] * _DISCOUNT ** doubt_at_hop[earlier]
    for row in range(len(hop)):
        doubt[cell[row]] += passing[row] * off_path[cell[row]] * discounts[hop[row]]


def _greatest(maps: np.ndarray) -> np.ndarray:
    """(n,) cells of `maps` (n, size, size). Of cells that tie, the first, so that rounding does not choose."""
    values = maps.reshape(len(maps), maps.shape[-1] ** 2)
    top = values.max(1, keepdims=True)
    return (values >= top - _TIE * abs(top)).argmax(1)


def _pixels(cells: np.ndarray, size: int) -> np.ndarray:
    y, x = np.divmod(cells, size)
    return 2 * np.stack([x, y], axis=1).astype(np.float32)
