"""A priority map for an agent that has none."""

from dataclasses import dataclass

import numpy as np

from maze_gaze_env import Field

_FIRST_VARIANCES = (2.0, 12.0, 70.0)  # square pixels
_LEAST_VARIANCE = 0.25
_ROUNDS = 100


@dataclass(frozen=True)
class Kernel:
    """Round Gaussians about the agent's next gaze, plus a uniform floor."""

    widths: np.ndarray
    weights: np.ndarray  # the last is the floor's

    @classmethod
    def fit(cls, errors: np.ndarray, field: Field) -> "Kernel":
        """By expectation-maximisation, on offsets (n, 2) from the gaze to the fixation."""
        squared = np.square(errors).sum(1, keepdims=True)
        floor = np.full((len(errors), 1), 1 / len(field.grid) ** 2)
        variances = np.array(_FIRST_VARIANCES)
        components = len(variances) + 1
        weights = np.full(components, 1 / components)
        for _ in range(_ROUNDS):
            gaussians = np.exp(-squared / (2 * variances)) / (2 * np.pi * variances)
            shares = weights * np.hstack([gaussians, floor])
            shares /= shares.sum(1, keepdims=True)

            weights = (shares.sum(0) + 1) / (len(errors) + components)  # one made-up error each, so none is ever 0
            of_gaussians = shares[:, :-1]
            variances = (of_gaussians * squared).sum(0) / (2 * of_gaussians.sum(0) + 1e-9)
            variances = variances.clip(_LEAST_VARIANCE)
        return cls(np.sqrt(variances), weights)

    def priority(self, gaze: np.ndarray, field: Field) -> np.ndarray:
        """(n, y, x) log-probabilities, round each gaze (n, 2)."""
        widths = self.widths[:, None]
        z = (field.grid - gaze[:, :, None, None]) / widths  # (n, xy, Gaussians, pixels)
        profiles = np.exp(-(z**2) / 2) / (np.sqrt(2 * np.pi) * widths)
        across = profiles[:, 0]
        down = profiles[:, 1]
        gaussians = down.mT * self.weights[:-1] @ across
        return np.log(gaussians + self.weights[-1] / len(field.grid) ** 2)
