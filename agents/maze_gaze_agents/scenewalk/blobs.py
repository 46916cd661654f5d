"""Gaussians on the grid, which attention and inhibition relax towards."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.maps import reusing, total

FLOOR = 1e-100  # of a blob's factor or a saliency, against its peak: a product of three still has a logarithm
_NARROWEST = 0.1  # cells
_LEAST_ON_GRID = 1e-8  # of a Gaussian's mass


class Blob(NamedTuple):
    """A Gaussian of peak 1, as its two factors. The whole map is their product."""

    down: Tensor  # (..., G, 1)
    across: Tensor  # (..., 1, G)

    def normalised(self, saliency: Tensor | None = None) -> Tensor:
        """norm(blob), or norm(S · blob)."""
        if saliency is None:
            mass = total(self.down) * total(self.across)
            return self.down / mass * self.across
        rows = self.across * saliency
        mass = total(self.down * rows.sum(-1, keepdim=True))
        return torch.mul(self.down / mass, rows, out=reusing(rows))


def blob(grid: Grid, cells: np.ndarray, sigma_x: Tensor, sigma_y: Tensor) -> Blob:
    """A Gaussian on each of `cells` (..., 2), with widths in degrees."""
    rows_away, columns_away = offsets(grid, cells)
    height, width = _in_cells(grid, sigma_x, sigma_y)
    return Blob(down=_gaussian(rows_away, height), across=_gaussian(columns_away, width))


def blob_or_flat(grid: Grid, cells: np.ndarray, sigma: Tensor) -> Blob:
    """For cells that may be off the grid. Where next to none of the Gaussian is on it, the blob is flat."""
    down, across = blob(grid, cells, sigma, sigma)
    height, width = _in_cells(grid, sigma, sigma)
    whole_mass = 2 * math.pi * height * width
    is_lost = total(down) * total(across) / whole_mass < _LEAST_ON_GRID
    return Blob(down.masked_fill(is_lost, 1), across.masked_fill(is_lost, 1))


def offsets(grid: Grid, cells: np.ndarray) -> tuple[Tensor, Tensor]:
    """From cells (..., 2) to each row (..., G, 1), and to each column (..., 1, G)."""
    axis = np.arange(grid.size, dtype=float)
    columns_away = axis - cells[..., 0, None, None]
    rows_away = axis[:, None] - cells[..., 1, None, None]
    return torch.from_numpy(rows_away), torch.from_numpy(columns_away)


def _in_cells(grid: Grid, sigma_x: Tensor, sigma_y: Tensor) -> tuple[Tensor, Tensor]:
    """Widths in rows, and in columns."""
    columns_per_degree, rows_per_degree = grid.cells_per_degree.tolist()
    height = (sigma_y * rows_per_degree).clamp(min=_NARROWEST)
    width = (sigma_x * columns_per_degree).clamp(min=_NARROWEST)
    return height, width


def _gaussian(offset: Tensor, sigma: Tensor) -> Tensor:
    exponent = -0.5 / sigma**2 * offset**2
    return exponent.clamp(min=math.log(FLOOR)).exp()
