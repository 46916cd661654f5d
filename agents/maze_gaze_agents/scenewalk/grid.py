"""The G × G grid over a scene. Maps are indexed [row = y, column = x]; positions are (x, y) in degrees."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_integer, check_number

_SAFE_EXPONENT = 100.0
_LEAST_EXPONENT = -700.0  # below this, exp is 0 or as good as, and slow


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
        cells = self.to_cells(degrees)
        if not can_smooth(cells):
            raise UserError("a density needs at least three fixations that are not on one line")
        precision = np.linalg.inv(np.cov(cells.T) * len(cells) ** (-1 / 3))
        places, counts = np.unique(cells @ [1, self.size], return_counts=True)
        y, x = np.divmod(places, self.size)
        nearly_upright = abs(precision[0, 1]) * self.size**2 / 4 < _SAFE_EXPONENT
        density = (self._as_product if nearly_upright else self._as_shifts)(x, y, counts, precision)
        return density / density.sum()

    def _as_product(self, x: np.ndarray, y: np.ndarray, counts: np.ndarray, precision: np.ndarray) -> np.ndarray:
        """Expanding the Gaussians' cross term leaves one matrix product. A large cross term would overflow."""
        (a, b), (_, c) = precision
        axis = np.arange(self.size) - self.size / 2
        apart, cross = np.subtract.outer(axis, axis) ** 2, np.exp(b * np.outer(axis, axis))
        across, down = np.exp(-a / 2 * apart)[x] * cross[y], np.exp(-c / 2 * apart)[y] * cross[x]
        return down.T * (counts / cross[x, y]) @ across / cross

    def _as_shifts(self, x: np.ndarray, y: np.ndarray, counts: np.ndarray, precision: np.ndarray) -> np.ndarray:
        """Fixations are on whole cells, so each one's Gaussian is a window on a single one of twice the size."""
        (a, b), (_, c) = precision
        dy, dx = np.ogrid[-self.size : self.size, -self.size : self.size]
        exponent = -b * dx * dy - a / 2 * dx**2 - c / 2 * dy**2
        gaussian = np.exp(exponent, out=np.zeros_like(exponent), where=exponent > _LEAST_EXPONENT)
        windows = sliding_window_view(gaussian, (self.size, self.size))
        density = np.zeros((self.size, self.size))
        for left, top, count in zip((self.size - x).tolist(), (self.size - y).tolist(), counts.tolist(), strict=True):
            density += windows[top, left] if count == 1 else count * windows[top, left]
        return density


def can_smooth(cells: np.ndarray) -> bool:
    """Whether cells (n, 2) have a covariance to smooth them with."""
    return len(cells) >= 3 and np.linalg.matrix_rank(cells - cells[0]) == 2
