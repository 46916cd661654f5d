"""Sums over all the paths that lead on from an entrance, by forward-backward on the cell grid.

A walker's state is (heading, phase, cell). The phase remembers how long ago it turned. A walker that reaches a border
cell ends, and stays there. `torch_walkers.py` takes the sum with its gradient, and `walkers.py` several times sooner.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.observers.chessboard import border_of, leads_inward
from maze_gaze_agents.observers.torch_walkers import differentiable_posterior
from maze_gaze_agents.observers.visits import maps_by_hop
from maze_gaze_agents.observers.walkers import WalkModel, visits

_NEGLIGIBLE = 1e-30  # of the weight of all walkers. A few hops through unlikely gates must not lose one
_LEAST_CHANCE = 1e-12
_NEAR = 8  # square pixels
_EARLIER_WINS = 0.998  # for each hop. It breaks the tie among the hops after a walk has ended


class PathModel(NamedTuple):
    turns: Tensor  # (4 · phases, 4 · phases): the weight of going [to, from] each (heading, phase)
    first: Tensor  # (phases,): the weights after the step from the entrance
    gates: Tensor  # (n, 4, size, size): the weight of leaving each cell east, south, west and north
    exits: Tensor  # (n, size, size): the weight of ending on each cell; only the border counts


def turn_matrix(relative: Tensor) -> Tensor:
    """`PathModel.turns` from (4, phases, phases) weights [quarter turns to the right, to, from]."""
    heading = torch.arange(4, device=relative.device)
    quarter_turns = (heading[:, None] - heading) % 4
    by_headings = relative[quarter_turns]  # [to heading, from heading, to phase, from phase]
    return by_headings.transpose(1, 2).flatten(2).flatten(0, 1)


def posterior(model: PathModel, entrance: Tensor, hops: int, since: int = 1) -> Tensor:
    """(n, hops − since + 1, size, size): where the walker is after each hop, from hop `since` on.

    `entrance` is (n, 2) pixels. The walker is followed for `hops` cells, so later evidence is left out.
    """
    if all(_suits_the_kernel(part) for part in model):
        return _compiled_posterior(model, entrance, hops, since)
    return differentiable_posterior(*model, cells_of(entrance, model.exits.shape[-1]), hops, since)


def _suits_the_kernel(weights: Tensor) -> bool:
    """It would drop a weight of NaN as negligible, and so hide that a network has diverged."""
    if weights.requires_grad or not weights.is_cpu or weights.dtype != torch.float32:
        return False
    return math.isfinite(weights.sum())


def _compiled_posterior(model: PathModel, entrance: Tensor, hops: int, since: int) -> Tensor:
    turns, first, gates, exits = (part.contiguous().numpy() for part in model)
    size = exits.shape[-1]
    gates = gates * ~border_of(size)
    exits = exits * border_of(size)
    ones = np.ones_like(gates[0])

    found = []
    for i, cell in enumerate(cells_of(entrance, size).tolist()):
        entries = leads_inward(size, cell)[:, None] * first
        own = WalkModel(turns, entries, ones, gates[i], exits[i], ones[0], _NEGLIGIBLE)
        own_visits, _ = visits(own, cell, hops, _LEAST_CHANCE, since)
        found.append(own_visits)
    return torch.from_numpy(maps_by_hop(found, size, range(since, hops + 1)))


def cells_of(pixels: Tensor, size: int) -> Tensor:
    """(n,): the cell `y · size + x` of each of the `pixels` (n, 2)."""
    x, y = (pixels / 2).round().long().clamp(0, size - 1).T
    return y * size + x


def cell_pixels(like: Tensor) -> Tensor:
    """(size², 2): the pixel (x, y) of each cell of the maps (..., size, size)."""
    size = like.shape[-1]
    cells = torch.arange(size**2, device=like.device)
    return 2 * torch.stack([cells % size, cells // size], 1).to(like.dtype)


def mean_position(maps: Tensor) -> Tensor:
    """(..., 2) pixels for probability maps (..., size, size)."""
    return maps.flatten(-2) @ cell_pixels(maps)


def closeness(maps: Tensor, gaze: Tensor) -> Tensor:
    """(n, hops): how closely each of the maps (n, hops, size, size) lies round the gaze."""
    dx, dy = cell_pixels(maps).T[:, None] - gaze.T[:, :, None]
    of_cells = 1 / (1 + (dx * dx + dy * dy) / _NEAR) ** 2
    return (of_cells[:, None] @ maps.flatten(2).mT)[:, 0]


def nearest_hop(closeness_by_hop: Tensor) -> Tensor:
    """(n,) from `closeness`."""
    earliness = _EARLIER_WINS ** torch.arange(closeness_by_hop.shape[1])
    return (closeness_by_hop * earliness).argmax(1)
