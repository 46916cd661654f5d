"""A priority map for an agent that has none."""

from dataclasses import dataclass

import numpy as np

from maze_gaze_env import Field


@dataclass(frozen=True)
class Kernel:
    """Round Gaussians about the agent's next gaze, plus a uniform floor."""

    widths: np.ndarray
    weights: np.ndarray  # the last is the floor's

    @classmethod
    def fit(cls, errors: np.ndarray, field: Field) -> "Kernel":
        """By expectation-maximisation, on offsets (n, 2) from the point to the fixation."""
        squared, variances, weights = (np.square(errors).sum(1)[:, None], np.array([2.0, 12, 70]), np.full(4, 0.25))
        floor = np.full((len(errors), 1), 1 / len(field.grid) ** 2)
        for _ in range(100):
            shares = weights * np.hstack([np.exp(-squared / (2 * variances)) / (2 * np.pi * variances), floor])
            shares /= shares.sum(1, keepdims=True)
            weights = (shares.sum(0) + 1) / (len(errors) + 4)
            variances = ((shares[:, :3] * squared).sum(0) / (2 * shares[:, :3].sum(0) + 1e-9)).clip(0.25)
        return cls(np.sqrt(variances), weights)

    def priority(self, points: np.ndarray, field: Field) -> np.ndarray:
        z = (field.grid - points[:, :, None, None]) / self.widths[:, None]  # (n, xy, Gaussians, pixels)
        across, down = (np.exp(-(z**2) / 2) / (np.sqrt(2 * np.pi) * self.widths[:, None])).transpose(1, 0, 2, 3)
        return np.log(down.transpose(0, 2, 1) * self.weights[:3] @ across + self.weights[3] / len(field.grid) ** 2)
