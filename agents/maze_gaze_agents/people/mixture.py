"""The density of the next fixation: a logistic bump for each landmark, over a uniform floor."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

_FLOOR = 1e-3  # the weight of the uniform map
_LEAST_LOG_MASS = -30  # smaller numbers slow the processor down, and the floor hides them


class Mixture(NamedTuple):
    log_weight: Tensor  # (..., landmarks)
    mean: Tensor  # (..., landmarks, 2)
    scale: Tensor

    def log_probability(self, xy: Tensor, pixels: int) -> Tensor:
        """Of the pixel round `xy` (..., 2), in a field of so many pixels."""
        under_each_bump = _log_mass(xy[..., None, :] - self.mean, self.scale).sum(-1)
        probability = (self.log_weight + under_each_bump).logsumexp(-1).exp()
        return (probability + _FLOOR / pixels).log()

    def log_map(self, grid: Tensor) -> Tensor:
        """(n, y, x) on the pixels `grid`."""
        log_profiles = _log_mass(grid - self.mean[..., None], self.scale[..., None])
        across, down = log_profiles.clamp(min=_LEAST_LOG_MASS).exp().unbind(2)
        bumps = (down * self.log_weight.exp()[..., None]).mT @ across
        return (bumps + _FLOOR / len(grid) ** 2).log()


def _log_mass(offset: Tensor, scale: Tensor) -> Tensor:
    """The log of a logistic distribution's mass within half a pixel of `offset`.

    σ(a) − σ(b) = σ(a) · σ(−b) · (1 − e^(b − a)), which stays exact far out in the tails.
    """
    below_the_top = logsigmoid((offset + 0.5) / scale)
    above_the_bottom = logsigmoid((0.5 - offset) / scale)
    return below_the_top + above_the_bottom + (-torch.expm1(-1 / scale)).log()
