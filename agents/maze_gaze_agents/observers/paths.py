"""Sums over all the paths that lead on from an entrance, by forward-backward on the cell grid.

A walker's state is (heading, phase, cell). The phase remembers how long ago it turned. One more state holds
walkers that have reached a border cell, and stay there.
"""

from typing import NamedTuple

import torch
from torch import Tensor

MAZES_AT_ONCE = 40  # keeps the walkers in the processor's cache
_RESCALE_EVERY = 4  # hops: often enough that float32 never overflows with log-gates of up to ±15
_TINY = 1e-30


class PathModel(NamedTuple):
    turns: Tensor  # (4 · phases, 4 · phases): the weight of going [to, from] each (heading, phase)
    first: Tensor  # (phases,): the weights after the step from the entrance
    gates: Tensor  # (n, 4, size, size): the weight of leaving each cell east, south, west and north
    exits: Tensor  # (n, size, size): the weight of ending on each cell; only the border counts


def turn_matrix(relative: Tensor) -> Tensor:
    """`PathModel.turns` from (4, phases, phases) weights [quarter turns to the right, to, from]."""
    heading = torch.arange(4, device=relative.device)
    return relative[(heading[:, None] - heading) % 4].transpose(1, 2).flatten(2).flatten(0, 1)


def posterior(model: PathModel, entrance: Tensor, hops: int, since: int = 1) -> Tensor:
    """(hops − since + 1, n, size, size): where the walker is after each hop, from hop `since` on.

    `entrance` is (n, 2) pixels. The walker is followed for `hops` cells, so later evidence is left out.
    """
    n, _, size, _ = model.gates.shape
    phases, shifts = len(model.first), (1, size, -1, -size)
    inside = torch.nn.functional.pad(model.gates.new_ones(size - 2, size - 2), (1, 1, 1, 1))
    gates = (model.gates * inside).transpose(0, 1).reshape(4, 1, -1)
    exits = (model.exits * (1 - inside)).flatten()

    def shift(state: Tensor, sign: int) -> Tensor:
        """Cells are flat across the batch. No walker leaves a border cell, so none wraps round."""
        return torch.stack([part.roll(sign * by, -1) for part, by in zip(state, shifts, strict=True)])

    def rescale(moving: Tensor, ended: Tensor) -> tuple[Tensor, Tensor]:
        total = (moving.detach().sum((0, 1)) + ended.detach()).view(n, -1).sum(1).clamp(min=_TINY)
        scale = total.reciprocal().repeat_interleave(size**2)
        return moving * scale, ended * scale

    x, y = (entrance / 2).round().long().clamp(0, size - 1).T
    start = torch.nn.functional.one_hot(y * size + x, size**2).flatten().to(gates.dtype)
    moving = shift(start.expand(4, 1, -1), 1) * inside.flatten().repeat(n) * model.first[:, None]
    ended = torch.zeros_like(start)

    forward = [(moving, ended)] if since == 1 else []
    for hop in range(2, hops + 1):
        ended = torch.addcmul(ended, moving.sum((0, 1)), exits)
        moving = shift((model.turns @ moving.flatten(0, 1)).view(4, phases, -1) * gates, 1)
        if hop % _RESCALE_EVERY == 0:
            moving, ended = rescale(moving, ended)
        if hop >= since:
            forward.append((moving, ended))

    ahead, staying, maps = torch.ones_like(moving), torch.ones_like(ended), []
    for hop, (moving, ended) in enumerate(reversed(forward), 1):
        maps.append(torch.addcmul((moving * ahead).sum((0, 1)), ended, staying))
        ahead = torch.addmm(exits * staying, model.turns.T, (shift(ahead, -1) * gates).flatten(0, 1))
        ahead = ahead.view(4, phases, -1)
        if hop % _RESCALE_EVERY == 0:
            ahead, staying = rescale(ahead, staying)
    weights = torch.stack(maps[::-1]).view(-1, n, size, size) + _TINY
    return weights / weights.sum((2, 3), keepdim=True)


def cell_pixels(like: Tensor) -> Tensor:
    """(size², 2): the pixel (x, y) of each cell of the maps (..., size, size)."""
    axis = 2 * torch.arange(like.shape[-1], dtype=like.dtype, device=like.device)
    return torch.cartesian_prod(axis, axis).flip(1)


def mean_position(maps: Tensor) -> Tensor:
    """(..., 2) pixels for probability maps (..., size, size)."""
    return maps.flatten(-2) @ cell_pixels(maps)


def nearest_hop(maps: Tensor, gaze: Tensor) -> Tensor:
    """(n,) which of the maps (hops, n, size, size) lies most closely round the gaze. The earliest wins a tie."""
    closeness = 1 / (1 + (cell_pixels(maps) - gaze[:, None]).square().sum(2) / 8) ** 2
    overlap = torch.einsum("knc,nc->kn", maps.flatten(2), closeness)
    return (overlap * 0.998 ** torch.arange(len(maps))[:, None]).argmax(0)
