"""The G × G grid over a scene. Maps are indexed [row = y, column = x]; positions are (x, y) in degrees."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from maze_gaze_env.checks import check_integer, check_number

_SAFE_EXPONENT = 100.0


@dataclass(frozen=True)
class Grid:
    x: tuple[float, float]
    """The scene's least and greatest x, in degrees."""
    y: tuple[float, float]
    size: int = 128

    def __post_init__(self) -> None:
        check_integer("the grid's size", self.size, 4, 1024)
        for name, (low, high) in {"x": self.x, "y": self.y}.items():
            check_number(f"the scene's extent in {name}, in degrees,", high - low, 0.01, 360)

    @property
    def origin(self) -> np.ndarray:
        return np.array([self.x[0], self.y[0]], float)

    @property
    def extent(self) -> np.ndarray:
        return np.array([self.x[1], self.y[1]], float) - self.origin

    def to_cells(self, degrees: ArrayLike, clip: bool = True) -> np.ndarray:
        """(column, row) of positions (..., 2)."""
        cells = np.floor((np.asarray(degrees, float) - self.origin) / self.extent * self.size).astype(int)
        return cells.clip(0, self.size - 1) if clip else cells

    def to_degrees(self, cells: ArrayLike) -> np.ndarray:
        """The centres of cells (..., 2)."""
        return self.origin + (np.asarray(cells) + 0.5) / self.size * self.extent

    def contains(self, degrees: np.ndarray) -> np.ndarray:
        return ((degrees >= self.origin) & (degrees <= self.origin + self.extent)).all(-1)

    def density(self, degrees: ArrayLike) -> np.ndarray:
        """The empirical density of fixations (n, 2): a Gaussian KDE of their cells, by Scott's rule."""
        points = self.to_cells(degrees) - self.size / 2
        if not can_smooth(points):
            raise ValueError("a density needs at least three fixations that are not on one line")
        (a, b), (_, c) = np.linalg.inv(np.cov(points.T) * len(points) ** (-1 / 3))
        axis, (x, y) = np.arange(self.size) - self.size / 2, points.T[:, :, None]
        if abs(b) * self.size**2 / 4 < _SAFE_EXPONENT:
            # Expanding the cross term leaves one matrix product: a hundred times quicker, and as exact.
            across = np.exp(-a / 2 * (axis - x) ** 2 + b * y * (axis - x / 2))
            down = np.exp(-c / 2 * (axis - y) ** 2 + b * x * (axis - y / 2))
            density = down.T @ across * np.exp(-b * np.outer(axis, axis))
        else:
            density = np.zeros((self.size, self.size))
            for dx, dy in zip(axis - x, (axis - y)[:, :, None], strict=True):
                density += np.exp(-(a * dx**2 + c * dy**2) / 2 - b * dx * dy)
        return density / density.sum()


def can_smooth(cells: np.ndarray) -> bool:
    """Whether cells (n, 2) have a covariance to smooth them with."""
    return len(cells) >= 3 and np.linalg.matrix_rank(cells - cells[0]) == 2
