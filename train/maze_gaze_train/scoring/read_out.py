"""A priority map for an agent that has none: the blind model's, raised round where the agent is heading.

The blind map is multiplied by 1 plus three Gaussians. Each lies along the agent's saccade, at a fitted distance that
is part fixed and part in proportion to the saccade's length. So only what the agent adds to the blind model counts,
and scaling all its saccades changes nothing.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from maze_gaze_env import Field

# A row for each Gaussian: the logs of its height and of its width in pixels, then its two distances in pixels.
_FIRST_GUESS = np.array([[1.0, 0.8, 6, 0], [1.0, 1.3, 3, 5], [0.0, 2.0, 0, 10]])
_PULL_TO_THE_GUESS = 1 / np.array([3.0, 1.0, 10, 10]) ** 2  # a weak prior, for when there are few fixations
_BOUNDS = [(-15, 15), (-0.5, 3.5), (-100, 100), (-100, 100)]
_ROUNDS = 30
_TINY = 1e-6  # pixels

PARAMETERS = _FIRST_GUESS.size


class Saccades(NamedTuple):
    """n of people's, each with what the blind model and the agent made of it."""

    blind: np.ndarray  # (n, y, x): the chance of each pixel
    gaze: np.ndarray  # (n, 2)
    proposal: np.ndarray
    following: np.ndarray


@dataclass(frozen=True)
class ReadOut:
    gaussians: np.ndarray
    usual_length: float  # of the agent's saccades
    field: Field

    @classmethod
    def fit(cls, parts: list[Saccades], field: Field) -> ReadOut:
        """By likelihood."""
        saccades = Saccades(*map(np.concatenate, zip(*parts, strict=True)))
        usual_length = np.linalg.norm(saccades.proposal - saccades.gaze, axis=1).mean() + _TINY

        def cost(values: np.ndarray) -> tuple[float, np.ndarray]:
            gaussians = values.reshape(_FIRST_GUESS.shape)
            log_gains, gradient = cls(gaussians, usual_length, field)._log_gains(saccades)
            strayed = gaussians - _FIRST_GUESS
            total = np.sum(_PULL_TO_THE_GUESS * strayed**2) / 2 - log_gains.sum()
            return total, (_PULL_TO_THE_GUESS * strayed - gradient).ravel()

        bounds = _BOUNDS * len(_FIRST_GUESS)
        best = minimize(cost, _FIRST_GUESS.ravel(), jac=True, bounds=bounds, options={"maxfun": _ROUNDS})
        return cls(best.x.reshape(_FIRST_GUESS.shape), usual_length, field)

    def gain(self, saccades: Saccades) -> np.ndarray:
        """(n,) bits over the blind model."""
        log_gains, _ = self._log_gains(saccades)
        return log_gains / np.log(2)

    def chances(self, saccades: Saccades) -> np.ndarray:
        """(n, y, x) of each pixel."""
        _, profiles = self._profiles(saccades)
        across, down = profiles.swapaxes(0, 1)
        raised = saccades.blind * (1 + (down.mT * np.exp(self.gaussians[:, 0])) @ across)
        return raised / raised.sum((1, 2), keepdims=True)

    def _directions(self, saccades: Saccades) -> np.ndarray:
        """(n, the two distances, xy): how far a pixel of each moves a Gaussian."""
        saccade = saccades.proposal - saccades.gaze
        length = np.linalg.norm(saccade, axis=1, keepdims=True)
        return np.stack([saccade / self.usual_length, saccade / (length + _TINY)], 1)

    def _profiles(self, saccades: Saccades) -> tuple[np.ndarray, np.ndarray]:
        """(n, xy, Gaussians, pixels): each pixel's distance from each Gaussian in widths, and its profile there."""
        middles = saccades.gaze[:, None] + self.gaussians[:, 2:] @ self._directions(saccades)
        widths = np.exp(self.gaussians[:, 1:2], dtype=np.float32)
        z = (self.field.grid - middles.mT[..., None].astype(np.float32)) / widths
        return z, np.exp(-np.minimum(z * z / 2, 20))  # smaller numbers slow the processor down

    def _log_gains(self, saccades: Saccades) -> tuple[np.ndarray, np.ndarray]:
        """Each saccade's, and the gradient of their sum."""
        heights, widths = np.exp(self.gaussians[:, :2].T)
        z, profiles = self._profiles(saccades)
        across, down = profiles.swapaxes(0, 1)

        pixels, _ = self.field.cells(saccades.following)
        z_there = np.take_along_axis(z, pixels[..., None, None], 3)[..., 0]  # (n, xy, Gaussians)
        there = heights * np.exp(-np.square(z_there).sum(1) / 2)
        raised_there = 1 + there.sum(1, keepdims=True)

        marginals = np.stack([across * (down @ saccades.blind), down * (across @ saccades.blind.mT)], 1)
        total = 1 + marginals[:, 0].sum(2) @ heights[:, None]

        # A log-likelihood's gradient is what was observed, less what was expected.
        observed = there / raised_there
        expected = (heights / total)[:, None]
        first_moments = marginals * z
        by_height = observed - (expected * marginals.sum(3))[:, 0]
        by_width = (observed[:, None] * z_there**2 - expected * np.vecdot(first_moments, z)).sum(1)
        by_middle = (observed[:, None] * z_there - expected * first_moments.sum(3)) / widths
        by_distance = (self._directions(saccades) @ by_middle).sum(0)
        gradient = np.column_stack([by_height.sum(0), by_width.sum(0), *by_distance])
        return np.log(raised_there / total)[:, 0], gradient
