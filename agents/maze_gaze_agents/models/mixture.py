"""The density of the next fixation: logistic bumps, over a uniform floor."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

_FLOOR = 1e-3  # the weight of the uniform map
_NEGLIGIBLE_LOG_WEIGHT = -14  # the floor hides such a bump
_FARTHEST = 20  # scales from a bump. Smaller masses slow the processor down, and the floor hides them


class Mixture(NamedTuple):
    log_weight: Tensor  # (..., bumps), whose exponentials sum to 1
    mean: Tensor  # (..., bumps, 2) pixels
    scale: Tensor  # (..., bumps, 2), or (..., bumps, 1) for both axes

    def log_probability(self, xy: Tensor, pixels: int) -> Tensor:
        """Of the pixel round `xy` (..., 2), in a field of so many pixels."""
        return (self._log_joint(xy).logsumexp(-1).exp() + _FLOOR / pixels).log()

    def posterior(self, xy: Tensor) -> Tensor:
        """(..., bumps): the chance that each gave the fixation at `xy`."""
        return self._log_joint(xy).softmax(-1)

    def log_map(self, grid: Tensor) -> Tensor:
        """(n, y, x) on the pixels `grid`."""
        enough = int((self.log_weight > _NEGLIGIBLE_LOG_WEIGHT).sum(1).max())
        heaviest = self.log_weight.topk(enough).indices[..., None]
        log_weight = self.log_weight.gather(1, heaviest[..., 0])
        fewer = Mixture(log_weight, self.mean.take_along_dim(heaviest, 1), self.scale.take_along_dim(heaviest, 1))
        return fewer.chances(grid.expand(len(self.mean), 2, -1), len(grid) ** 2).log()

    def chances(self, patch: Tensor, pixels: int) -> Tensor:
        """(n, y, x) on some neighbouring pixels (n, xy, k), in a field of so many."""
        edges = torch.cat([patch - 0.5, patch[..., -1:] + 0.5], 2)
        return self._between(edges) + _FLOOR / pixels

    def chance_within(self, grid: Tensor) -> Tensor:
        """(n,) of the whole field."""
        edges = torch.stack([grid[0] - 0.5, grid[-1] + 0.5]).expand(len(self.mean), 2, 2)
        return self._between(edges)[:, 0, 0] + _FLOOR

    def _between(self, edges: Tensor) -> Tensor:
        z = (edges[:, None] - self.mean[..., None]) / self.scale[..., None]
        across, down = z.clamp(-_FARTHEST, _FARTHEST).sigmoid().diff().unbind(2)
        return (down * self.log_weight.exp()[..., None]).mT @ across

    def _log_joint(self, xy: Tensor) -> Tensor:
        return self.log_weight + _log_mass(xy[..., None, :] - self.mean, self.scale).sum(-1)


def _log_mass(offset: Tensor, scale: Tensor) -> Tensor:
    """The log of a logistic distribution's mass within half a pixel of `offset`.

    σ(a) − σ(b) = σ(a) · σ(−b) · (1 − e^(b − a)), which stays exact far out in the tails.
    """
    below_the_top = logsigmoid((offset + 0.5) / scale)
    above_the_bottom = logsigmoid((0.5 - offset) / scale)
    return below_the_top + above_the_bottom + (-torch.expm1(-1 / scale)).log()
