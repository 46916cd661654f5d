"""The empirical density of fixations: a Gaussian kernel density estimate of their cells, by Scott's rule."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from maze_gaze_env.support.errors import UserError

_SAFE_EXPONENT = 100.0
_LEAST_EXPONENT = -700.0  # below this, exp is 0 or as good as, and slow


class _Kernel(NamedTuple):
    """The entries of a precision matrix: the kernel is exp(−xx·Δx²/2 − xy·Δx·Δy − yy·Δy²/2)."""

    xx: float
    xy: float
    yy: float


class _Fixated(NamedTuple):
    """The cells that were fixated, and how often each was."""

    columns: np.ndarray
    rows: np.ndarray
    counts: np.ndarray


def can_smooth(cells: np.ndarray) -> bool:
    """Whether cells (n, 2) have a covariance to smooth them with."""
    return len(cells) >= 3 and np.linalg.matrix_rank(cells - cells[0]) == 2


def kernel_density(cells: np.ndarray, size: int) -> np.ndarray:
    """A (size, size) map that sums to 1, from (n, 2) columns and rows."""
    if not can_smooth(cells):
        raise UserError("a density needs at least three fixations that are not on one line")
    scotts_factor_squared = len(cells) ** (-1 / 3)
    precision = np.linalg.inv(np.cov(cells.T) * scotts_factor_squared)
    kernel = _Kernel(xx=precision[0, 0], xy=precision[0, 1], yy=precision[1, 1])

    places, counts = np.unique(cells[:, 1] * size + cells[:, 0], return_counts=True)
    rows, columns = np.divmod(places, size)
    fixated = _Fixated(columns, rows, counts)

    largest_cross_term = abs(kernel.xy) * (size / 2) ** 2
    if largest_cross_term < _SAFE_EXPONENT:
        density = _sum_as_product(kernel, fixated, size)
    else:
        density = _sum_of_windows(kernel, fixated, size)
    return density / density.sum()


def _sum_as_product(kernel: _Kernel, fixated: _Fixated, size: int) -> np.ndarray:
    """The fast way, which a large cross term would overflow.

    For a fixation on (u, v), the cross term (x − u)(y − v) is xy − xv − uy + uv. No part of that has x, y and the
    fixation at once, so the sum over fixations is one matrix product.
    """
    columns, rows, counts = fixated
    axis = np.arange(size) - size / 2
    squared_distance = np.subtract.outer(axis, axis) ** 2
    cross = np.exp(kernel.xy * np.outer(axis, axis))
    across = np.exp(-kernel.xx / 2 * squared_distance)[columns] * cross[rows]
    down = np.exp(-kernel.yy / 2 * squared_distance)[rows] * cross[columns]
    weights = counts / cross[columns, rows]
    return (down.T * weights) @ across / cross


def _sum_of_windows(kernel: _Kernel, fixated: _Fixated, size: int) -> np.ndarray:
    """Fixations are on whole cells, so each one's Gaussian is a window on a single one of twice the size."""
    dy, dx = np.ogrid[-size:size, -size:size]
    exponent = -kernel.xy * dx * dy - kernel.xx / 2 * dx**2 - kernel.yy / 2 * dy**2
    gaussian = np.exp(exponent, out=np.zeros_like(exponent), where=exponent > _LEAST_EXPONENT)
    windows = sliding_window_view(gaussian, (size, size))

    density = np.zeros((size, size))
    for column, row, count in np.column_stack(fixated).tolist():
        window = windows[size - row, size - column]
        if count == 1:  # the usual case, which needs no product
            density += window
        else:
            density += count * window
    return density
