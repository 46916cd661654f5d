"""Checks on the fixations and the saliency maps that a user gives."""

import numpy as np
from numpy.typing import ArrayLike

from maze_gaze_env.support.errors import UserError

_LONGEST_TYPICAL_S = 20  # if most fixations are longer, their durations are not in seconds


def as_numbers(what: str, values: ArrayLike) -> np.ndarray:
    try:
        return np.asarray(values, float)
    except ValueError, TypeError:
        raise UserError(f"{what} must be an array of numbers, with rows of one length") from None


def as_positions(xy: ArrayLike) -> np.ndarray:
    """(n, 2), from that or from one (x, y)."""
    positions = as_numbers("positions", xy)
    if positions.shape[-1:] != (2,):
        raise UserError(f"expected positions (n, 2), not shape {positions.shape}")
    if not np.isfinite(positions).all():
        raise UserError("SceneWalk needs a finite position for every fixation")
    return positions.reshape(-1, 2)


def check_fixations(xy: np.ndarray, seconds: np.ndarray) -> None:
    if seconds.ndim != 1 or xy.shape != (len(seconds), 2) or len(xy) == 0:
        raise UserError(f"expected k fixations (k, 2) and k durations, not shapes {xy.shape} and {seconds.shape}")
    all_finite = np.isfinite(xy).all() and np.isfinite(seconds).all()
    if not all_finite or seconds.min() < 0:
        raise UserError("SceneWalk needs a finite position and a duration of 0 or more for every fixation")
    if np.count_nonzero(seconds > _LONGEST_TYPICAL_S) > len(seconds) / 2:
        typical = np.median(seconds)
        raise UserError(f"durations are in seconds, but a typical one is {typical:g}: are they milliseconds?")


def as_saliency(saliency: ArrayLike, size: int) -> np.ndarray:
    """(maps, size, size), from that or from one map. Each map is scaled to a peak of 1."""
    maps = as_numbers("a saliency map", saliency)
    if maps.ndim not in (2, 3) or maps.shape[-2:] != (size, size) or maps.size == 0:
        raise UserError(f"a saliency map must be {size} × {size} like the grid, not of shape {maps.shape}")
    maps = maps.reshape(-1, size, size)
    peaks = maps.max((1, 2), keepdims=True)
    if not np.isfinite(peaks).all() or maps.min() < 0:
        raise UserError("a saliency map must be finite and not negative")
    if peaks.min() == 0:
        raise UserError("the saliency map is empty: it is zero everywhere")
    return maps / peaks
