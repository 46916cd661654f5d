"""Fresh training mazes, as tensors on the device that trains."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from maze_gaze_env.mazes import MazeGenerator
from maze_gaze_env.mazes.marks import EAST, MARKS_PER_CELL, NORTH, SOUTH, WEST
from maze_gaze_env.mazes.maze import OPEN
from maze_gaze_env.mazes.walks import DRAW_BITS, WalkBank, choose_walks, walk_bank


class Batch(NamedTuple):
    images: Tensor  # (n, 1, side, side) float
    paths: Tensor  # (n, longest, 2) float, padded with exits
    lengths: Tensor  # (n,)

    def cells(self, places: Tensor) -> Tensor:
        """(n, k, 2): the cells at `places` (n, k) along each path. Past its end that is the exit."""
        places = places.clamp(0, self.paths.shape[1] - 1)
        return self.paths.take_along_dim(places[..., None], 1)

    def last_cells(self, cells: Tensor) -> "Batch":
        """The same mazes, entered `cells` (n,) before the exit, with a wall put in behind."""
        device = self.paths.device
        start = (self.lengths - 1 - cells).clamp(min=0)
        behind_and_start = self.cells(torch.stack([start - 1, start], 1))
        x, y = behind_and_start.mean(1).long().T  # the passage between them, or at the true entrance that cell itself

        images = self.images.clone()
        images[torch.arange(len(images), device=device), 0, y, x] = torch.where(start == 0, 1.0, 0.0)
        paths = self.cells(start[:, None] + torch.arange(self.paths.shape[1], device=device))
        return Batch(images, paths, self.lengths - start)


class MazeSource:
    """On a GPU, mazes are composed there, from a copy of the generator's bank."""

    def __init__(self, size: int, device: torch.device) -> None:
        self.generator = MazeGenerator(size)
        self.device = device
        bank = walk_bank(size, self.generator.turn_probability)
        self.longest = int(bank.walk_length.max())
        tensors: list[Any] = [torch.from_numpy(part).to(device).long() for part in bank]
        self.bank = WalkBank(*tensors)

    def sample(self, n: int, host_rng: np.random.Generator, device_rng: torch.Generator) -> Batch:
        if self.device.type != "cpu":
            draws = torch.randint(2**DRAW_BITS, (n, self.generator.depth), generator=device_rng, device=self.device)
            return self.compose(draws)
        mazes = self.generator.sample(n, host_rng)
        images = torch.from_numpy(mazes.images)[:, None].float()
        return Batch(images, torch.from_numpy(mazes.paths).float(), torch.from_numpy(mazes.lengths))

    def compose(self, draws: Tensor) -> Batch:
        """`MazeGenerator`'s mazes for the same draws, in fixed shapes so that the host never waits."""
        n, layers = draws.shape
        size = self.generator.size
        start, length, symmetry = choose_walks(self.bank, draws[..., None])
        along = torch.minimum(torch.arange(self.longest, device=self.device), length - 1)
        marks = torch.as_tensor(self.bank.symmetries[symmetry, self.bank.marks[start + along]])  # (n, layers, longest)

        # Put each layer's number above its openings, so that the greatest on a cell is the last walk's.
        cells = marks // MARKS_PER_CELL
        openings = marks % MARKS_PER_CELL
        stamped = MARKS_PER_CELL * torch.arange(layers, device=self.device)[:, None] + openings
        on_top = draws.new_zeros(n, size**2).scatter_reduce(1, cells.flatten(1), stamped.flatten(1), "amax")

        images = torch.zeros(n, 2 * size - 1, 2 * size - 1, device=self.device)
        _paint(images, on_top.view(n, size, size))
        solutions = torch.as_tensor(self.bank.pixels)[marks[:, -1]]
        return Batch(images[:, None], solutions.float(), length[:, -1, 0])


def _paint(images: Tensor, marks: Tensor) -> None:
    """Draw cells' marks on blank images. A passage is open if both its cells are open towards it."""
    images[:, ::2, ::2] = OPEN

    # A shift brings one opening to the lowest bit.
    left_opens_east = marks[:, :, :-1] >> EAST
    right_opens_west = marks[:, :, 1:] >> WEST
    images[:, ::2, 1::2] = left_opens_east & right_opens_west & 1

    upper_opens_south = marks[:, :-1] >> SOUTH
    lower_opens_north = marks[:, 1:] >> NORTH
    images[:, 1::2, ::2] = upper_opens_south & lower_opens_north & 1
