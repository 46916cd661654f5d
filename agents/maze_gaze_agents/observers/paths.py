"""Sums over all the paths that lead on from an entrance, by forward-backward on the cell grid.

A walker's state is (heading, phase, cell). The phase remembers how long ago it turned. One more state holds
walkers that have reached a border cell, and stay there.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from maze_gaze_agents.observers.chessboard import border_of, leads_inward
from maze_gaze_agents.observers.visits import maps_by_hop
from maze_gaze_agents.observers.walkers import WalkModel, visits

_RESCALE_EVERY = 4  # hops: often enough that float32 never overflows with log-gates of up to ±15
_TINY = {torch.float32: 1e-30, torch.float64: 1e-140}  # what a total may be divided by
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


class _Walkers(NamedTuple):
    """Weights. Cells are flat across the batch: no walker leaves a border cell, so none wraps round."""

    moving: Tensor  # (4, phases, n · cells)
    ended: Tensor  # (n · cells,)

    def rescaled(self, n: int) -> "_Walkers":
        """With a total of 1 in each of the n mazes."""
        on_each_cell = self.moving.detach().sum((0, 1)) + self.ended.detach()
        totals = on_each_cell.view(n, -1).sum(1).clamp(min=_TINY[self.ended.dtype])
        scale = totals.reciprocal().repeat_interleave(len(self.ended) // n)
        return _Walkers(self.moving * scale, self.ended * scale)


def posterior(model: PathModel, entrance: Tensor, hops: int, since: int = 1) -> Tensor:
    """(n, hops − since + 1, size, size): where the walker is after each hop, from hop `since` on.

    `entrance` is (n, 2) pixels. The walker is followed for `hops` cells, so later evidence is left out.
    """
    needs_gradient = any(part.requires_grad for part in model)
    if model.gates.is_cpu and model.gates.dtype == torch.float32 and not needs_gradient:
        return _compiled_posterior(model, entrance, hops, since)
    return _differentiable_posterior(model, entrance, hops, since)


def _compiled_posterior(model: PathModel, entrance: Tensor, hops: int, since: int) -> Tensor:
    turns, first, gates, exits = (part.contiguous().numpy() for part in model)
    size = exits.shape[-1]
    gates = gates * ~border_of(size)
    exits = exits * border_of(size)
    ones = np.ones_like(gates[0])

    found = []
    for i, cell in enumerate(_cells(entrance, size).tolist()):
        entries = leads_inward(size, cell)[:, None] * first
        own = WalkModel(turns, entries, ones, gates[i], exits[i], ones[0], _NEGLIGIBLE)
        own_visits, _ = visits(own, cell, hops, _LEAST_CHANCE, since)
        found.append(own_visits)
    return torch.from_numpy(maps_by_hop(found, size, range(since, hops + 1)))


def _differentiable_posterior(model: PathModel, entrance: Tensor, hops: int, since: int) -> Tensor:
    n, _, size, _ = model.gates.shape
    inside = functional.pad(model.gates.new_ones(size - 2, size - 2), (1, 1, 1, 1))
    gates = (model.gates * inside).transpose(0, 1).reshape(4, 1, -1)
    exits = (model.exits * (1 - inside)).flatten()

    # Forward: the weight of getting to each state.
    walkers = _after_first_hop(model, entrance, inside)
    reached = [walkers] if since == 1 else []
    for hop in range(2, hops + 1):
        ended = torch.addcmul(walkers.ended, walkers.moving.sum((0, 1)), exits)
        turned = (model.turns @ walkers.moving.flatten(0, 1)).view_as(walkers.moving)
        walkers = _Walkers(_hop(turned * gates, size, forward=True), ended)
        if hop % _RESCALE_EVERY == 0:
            walkers = walkers.rescaled(n)
        if hop >= since:
            reached.append(walkers)

    # Backward: the weight of all that can follow from each state.
    onward = _Walkers(torch.ones_like(walkers.moving), torch.ones_like(walkers.ended))
    maps = []
    for hops_back, walkers in enumerate(reversed(reached), 1):
        passing = (walkers.moving * onward.moving).sum((0, 1))
        maps.append(torch.addcmul(passing, walkers.ended, onward.ended))
        through_gates = _hop(onward.moving, size, forward=False) * gates
        going_on = torch.addmm(exits * onward.ended, model.turns.T, through_gates.flatten(0, 1))
        onward = _Walkers(going_on.view_as(onward.moving), onward.ended)
        if hops_back % _RESCALE_EVERY == 0:
            onward = onward.rescaled(n)

    weights = torch.stack([own.view(n, size, size) for own in reversed(maps)], dim=1) + _TINY[gates.dtype]
    return weights / weights.sum((2, 3), keepdim=True)


def _after_first_hop(model: PathModel, entrance: Tensor, inside: Tensor) -> _Walkers:
    size = len(inside)
    on_entrance = functional.one_hot(_cells(entrance, size), size**2).flatten().to(inside.dtype)
    every_way = _hop(on_entrance.expand(4, 1, -1), size, forward=True)
    inward = every_way * inside.flatten().repeat(len(entrance))
    return _Walkers(inward * model.first[:, None], ended=torch.zeros_like(on_entrance))


def _cells(pixels: Tensor, size: int) -> Tensor:
    x, y = (pixels / 2).round().long().clamp(0, size - 1).T
    return y * size + x


def _hop(weights: Tensor, size: int, forward: bool) -> Tensor:
    """Move each heading's weights (4, phases, cells) one cell along that heading, or against it."""
    shifts = (1, size, -1, -size) if forward else (-1, -size, 1, size)
    return torch.stack([own.roll(shift, -1) for own, shift in zip(weights, shifts, strict=True)])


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


def nearest_hop(closeness: Tensor) -> Tensor:
    """(n,) from the `closeness` of each hop."""
    earliness = _EARLIER_WINS ** torch.arange(closeness.shape[1])
    return (closeness * earliness).argmax(1)
