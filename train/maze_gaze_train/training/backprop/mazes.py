"""Fresh training mazes, as tensors on the device that trains."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from maze_gaze_env.mazes import MazeGenerator
from maze_gaze_env.mazes.generator import DRAW_BITS, choose_walks, paint
from maze_gaze_env.mazes.walks import WalkBank


class Batch(NamedTuple):
    images: Tensor  # (n, 1, side, side) float
    paths: Tensor  # (n, longest, 2) float, padded with exits
    lengths: Tensor  # (n,)

    def cell(self, index: Tensor) -> Tensor:
        """(n, 2): one cell of each path."""
        return self.paths.take_along_dim(index.clamp(max=self.paths.shape[1] - 1)[:, None, None], 1)[:, 0]

    def last_cells(self, cells: Tensor) -> "Batch":
        """The same mazes, entered `cells` (n,) before the exit, with a wall put in behind."""
        start = (self.lengths - 1 - cells).clamp(min=0)
        x, y = ((self.cell(start) + self.cell((start - 1).clamp(min=0))) / 2).long().T
        images = self.images.clone()
        images[torch.arange(len(images), device=x.device), 0, y, x] = (start == 0).float()
        along = start[:, None] + torch.arange(self.paths.shape[1], device=x.device)
        paths = self.paths.take_along_dim(along.clamp(max=self.paths.shape[1] - 1)[..., None], 1)
        return Batch(images, paths, self.lengths - start)


class MazeSource:
    """On a GPU, mazes are composed there, from a copy of the generator's bank."""

    def __init__(self, size: int, device: torch.device) -> None:
        self.generator, self.device = MazeGenerator(size), device
        bank = self.generator.bank
        self.longest = int(bank.walk_length.max())
        tensors: dict[str, Any] = {name: torch.from_numpy(part).to(device).long() for name, part in vars(bank).items()}
        self.bank = WalkBank(**tensors)

    def sample(self, n: int, host: np.random.Generator, rng: torch.Generator) -> Batch:
        if self.device.type != "cpu":
            draws = torch.randint(2**DRAW_BITS, (n, self.generator.depth), generator=rng, device=self.device)
            return self.compose(draws)
        mazes = self.generator.sample(n, host)
        images, paths, lengths = map(torch.from_numpy, (mazes.images, mazes.paths, mazes.lengths))
        return Batch(images[:, None].float(), paths.float(), lengths)

    def compose(self, draws: Tensor) -> Batch:
        """`MazeGenerator`'s mazes for the same draws, in fixed shapes so that the host never waits."""
        bank, size, (n, layers) = self.bank, self.generator.size, draws.shape
        start, length, symmetry = choose_walks(bank, draws[..., None])
        along = torch.minimum(torch.arange(self.longest, device=self.device), length - 1)
        marks = torch.as_tensor(bank.symmetries[symmetry, bank.marks[start + along]])
        stamped = 16 * torch.arange(layers, device=self.device)[:, None] + marks % 16  # later layers are greater
        cells = draws.new_zeros(n, size**2).scatter_reduce(1, (marks // 16).flatten(1), stamped.flatten(1), "amax")
        images = torch.zeros(n, 2 * size - 1, 2 * size - 1, device=self.device)
        paint(images, cells.view(n, size, size))
        return Batch(images[:, None], torch.as_tensor(bank.pixels)[marks[:, -1]].float(), length[:, -1, 0])
