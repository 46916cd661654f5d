"""Forward-backward in torch, for gradients and for any device. `paths.py` describes the model."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from maze_gaze_agents.observers.chessboard import NO_CELL, border_of, chessboard

_RESCALE_EVERY = 4  # hops: often enough that float32 never overflows with log-gates of up to ±15
_TINY = {torch.float32: 1e-30, torch.float64: 1e-140}  # what a total may be divided by


class _Boards:
    """Each maze's cells on a chessboard whose colour 0 is the entrance's, so that hop h lands on colour h mod 2.

    A colour's places are flat across the batch: no walker leaves a border cell, so none wraps round.
    """

    def __init__(self, entrances: Tensor, size: int) -> None:
        board = chessboard(size, spare=1)
        self.size = size
        self.shifts = board.shifts.tolist()
        cells = torch.tensor(board.cells, device=entrances.device)
        cells = cells.masked_fill(cells == NO_CELL, size**2)
        with_colours_swapped = torch.stack([cells[1].roll(1), cells[0]])
        colour_of_cell = torch.tensor(board.squares[:, 0], device=entrances.device)
        must_swap = colour_of_cell[entrances, None, None] == 1
        self.cells = torch.where(must_swap, with_colours_swapped, cells).flatten(1)  # (n, 2 · places)

    def laid_out(self, maps: Tensor) -> Tensor:
        """(2, k, n · places) from (n, k, size, size)."""
        with_a_zero = functional.pad(maps.flatten(2), (0, 1))
        by_maze = with_a_zero.take_along_dim(self.cells[:, None], 2).unflatten(2, (2, -1))
        return by_maze.permute(2, 1, 0, 3).flatten(2)

    def as_maps(self, weights: Tensor) -> Tensor:
        """(n, k, size, size) from (k, 2, n · places)."""
        by_maze = weights.unflatten(2, (len(self.cells), -1)).permute(2, 0, 1, 3).flatten(2)
        blank = weights.new_zeros(*by_maze.shape[:2], self.size**2 + 1)
        maps = blank.scatter_add(2, self.cells[:, None].expand_as(by_maze), by_maze)
        return maps[..., :-1].unflatten(2, (self.size, self.size))

    def hop(self, weights: Tensor, colour: int, direction: int = 1) -> Tensor:
        """Move each heading's weights (4, phases, places) from `colour` along that heading, or back onto `colour`."""
        by_heading = zip(weights, self.shifts[colour], strict=True)
        return torch.stack([own.roll(direction * shift, -1) for own, shift in by_heading])


class _Walkers(NamedTuple):
    moving: Tensor  # (4, phases, n · places), on one colour
    ended: Tensor  # (2, n · places)

    def rescaled(self, n: int) -> _Walkers:
        """With a total of 1 in each of the n mazes."""
        on_each_place = self.moving.detach().sum((0, 1)) + self.ended.detach().sum(0)
        totals = on_each_place.view(n, -1).sum(1).clamp(min=_TINY[self.ended.dtype])
        scale = totals.reciprocal().repeat_interleave(len(on_each_place) // n)
        return _Walkers(self.moving * scale, self.ended * scale)


def differentiable_posterior(
    turns: Tensor, first: Tensor, gates: Tensor, exits: Tensor, entrances: Tensor, hops: int, since: int
) -> Tensor:
    """As `paths.posterior`, from a model's parts and each entrance's cell."""
    n, size, _ = exits.shape
    boards = _Boards(entrances, size)
    border = exits.new_tensor(border_of(size)).expand(n, 1, size, size)
    gates_on = boards.laid_out(gates * (1 - border))[:, :, None].unbind()
    exits_on = boards.laid_out(exits[:, None] * border)[:, 0].unbind()
    only = torch.eye(2, dtype=exits.dtype, device=exits.device)[..., None]  # puts one colour's weights among both's

    on_entrance = functional.one_hot(entrances, size**2).to(exits.dtype).view(n, 1, size, size)
    every_way = boards.hop(boards.laid_out(on_entrance)[0].expand(4, 1, -1), colour=0)
    inward = every_way * boards.laid_out(1 - border)[1]
    walkers = _Walkers(inward * first[:, None], ended=inward.new_zeros(2, inward.shape[-1]))

    # Forward: the weight of getting to each state.
    reached = {1: walkers}
    for hop in range(2, hops + 1):
        colour = (hop - 1) % 2
        ending = walkers.moving.sum((0, 1)) * exits_on[colour]
        turned = (turns @ walkers.moving.flatten(0, 1)).view_as(walkers.moving)
        moving = boards.hop(turned * gates_on[colour], colour)
        walkers = _Walkers(moving, torch.addcmul(walkers.ended, only[colour], ending))
        if hop % _RESCALE_EVERY == 0:
            walkers = walkers.rescaled(n)
        reached[hop] = walkers

    # Backward: the weight of all that can follow from each state.
    onward = _Walkers(torch.ones_like(walkers.moving), torch.ones_like(walkers.ended))
    weights = []
    for hop in range(hops, since - 1, -1):
        walkers = reached[hop]
        passing = (walkers.moving * onward.moving).sum((0, 1))
        weights.append(torch.addcmul(walkers.ended * onward.ended, only[hop % 2], passing))

        colour = (hop - 1) % 2
        through_gates = boards.hop(onward.moving, colour, direction=-1) * gates_on[colour]
        going_on = torch.addmm(exits_on[colour] * onward.ended[colour], turns.T, through_gates.flatten(0, 1))
        onward = _Walkers(going_on.view_as(onward.moving), onward.ended)
        if (hops - hop + 1) % _RESCALE_EVERY == 0:
            onward = onward.rescaled(n)

    maps = boards.as_maps(torch.stack(weights[::-1])) + _TINY[exits.dtype]
    return maps / maps.sum((2, 3), keepdim=True)
