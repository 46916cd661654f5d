"""Distances between any two scanpaths, each (n, 2) with n ≥ 1."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from maze_gaze_env.scanpaths.enclosure import enclosed_area
from maze_gaze_env.support.arrays import stack_padded
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.field import Field

ENERGY_FIXATIONS = 12  # in a maze of the default size: the entrance, and one for each saccade
MAX_POINTS = 2000


def nearest_neighbor(a: ArrayLike, b: ArrayLike) -> float:
    """The mean distance from a point of one scanpath to the nearest of the other, averaged both ways."""
    return float(_nearest_neighbors([_points(a)], [_points(b)])[0])


def area(a: ArrayLike, b: ArrayLike) -> float:
    """The area of all the faces that A, and B reversed, enclose. Never signed, so a loop that both make counts."""
    return float(_areas([_points(a)], [_points(b)])[0])


def quadrilateral_area(a: ArrayLike, b: ArrayLike) -> float:
    """The area in Li et al.'s table: a sum of quadrilaterals, larger than `area`."""
    import similaritymeasures

    return float(similaritymeasures.area_between_two_curves(_line(a), _line(b)))


def dtw(a: ArrayLike, b: ArrayLike) -> float:
    """Dynamic time warping: the least sum of distances over an ordered pairing of the points."""
    import similaritymeasures

    return float(similaritymeasures.dtw(_points(a), _points(b))[0])


def frechet(a: ArrayLike, b: ArrayLike) -> float:
    """Discrete Fréchet distance: the least greatest distance over an ordered pairing of the points."""
    import similaritymeasures

    return float(similaritymeasures.frechet_dist(_points(a), _points(b)))


class MultiMatch(NamedTuple):
    """Similarities, 1 for identical scanpaths."""

    shape: float
    direction: float
    length: float
    position: float
    duration: float | None


def multimatch(
    a: ArrayLike,
    b: ArrayLike,
    screen: tuple[float, float] | None = None,
    durations: tuple[ArrayLike, ArrayLike] | None = None,
) -> MultiMatch:
    """MultiMatch (Jarodzka et al. 2010) without simplification. A lone fixation is a saccade of length 0.

    `screen` is the width and height that distances are relative to. It may be left out for a 39-pixel maze.
    """
    import similaritymeasures

    a, b = _line(a), _line(b)
    if screen is None:
        screen = _default_screen(np.vstack([a, b]))
    u, v = np.diff(a, axis=0), np.diff(b, axis=0)
    i, j = similaritymeasures.dtw_path(similaritymeasures.dtw(u, v)[1]).T
    u, v, diagonal = u[i] @ [1, 1j], v[j] @ [1, 1j], np.hypot(*screen)

    def similarity(differences: np.ndarray, greatest: float) -> float:
        return float(1 - np.median(abs(differences)) / greatest)

    duration = None
    if durations is not None:
        c, d = np.asarray(durations[0])[i], np.asarray(durations[1])[j]
        duration = similarity((c - d) / np.maximum(c, d).clip(1e-12), 1)
    return MultiMatch(
        shape=similarity(u - v, 2 * diagonal),
        direction=similarity((np.angle(u) - np.angle(v) + np.pi) % (2 * np.pi) - np.pi, np.pi),
        length=similarity(abs(u) - abs(v), diagonal),
        position=similarity((a[i] - b[j]) @ [1, 1j], diagonal),
        duration=duration,
    )


def multimatch_distance(a: ArrayLike, b: ArrayLike, screen: tuple[float, float] | None = None) -> float:
    """One minus the mean of MultiMatch's four spatial similarities."""
    return 1 - float(np.mean(multimatch(a, b, screen)[:4]))


def _default_screen(xy: np.ndarray) -> tuple[float, float]:
    field = Field()
    if (field.clip(xy) != xy).any():
        raise UserError("these scanpaths go well beyond a 39-pixel maze: give MultiMatch screen=(width, height)")
    return field.side, field.side


def rms_distances(a: Sequence[np.ndarray], b: Sequence[np.ndarray], fixations: int = ENERGY_FIXATIONS) -> np.ndarray:
    """(len(a), len(b)): the energy distance's d, over the first so many fixations. A short scanpath stays put."""
    u, v = (stack_padded(side, fixations).reshape(len(side), -1) for side in (a, b))
    return np.linalg.norm(u[:, None] - v, axis=2) / np.sqrt(fixations)


def _nearest_neighbors(a: Sequence[np.ndarray], b: Sequence[np.ndarray]) -> np.ndarray:
    from scipy.spatial.distance import cdist

    tables = (cdist(u, v) for u, v in zip(a, b, strict=True))
    return np.array([(d.min(1).sum() / d.shape[0] + d.min(0).sum() / d.shape[1]) / 2 for d in tables])


def _areas(a: Sequence[np.ndarray], b: Sequence[np.ndarray]) -> np.ndarray:
    rings = (np.concatenate([u, v[::-1], u[:1]], dtype=float) for u, v in zip(a, b, strict=True))
    return np.array([enclosed_area(np.ascontiguousarray(ring)) for ring in rings])


def _multimatch_distances(a: Sequence[np.ndarray], b: Sequence[np.ndarray], field: Field) -> np.ndarray:
    screen = (field.side, field.side)
    return np.array([multimatch_distance(u, v, screen) for u, v in zip(a, b, strict=True)])


Pairwise = Callable[[Sequence[np.ndarray], Sequence[np.ndarray], Field], np.ndarray]


def _each(metric: Callable[[ArrayLike, ArrayLike], float]) -> Pairwise:
    return lambda a, b, field: np.array([metric(u, v) for u, v in zip(a, b, strict=True)])


# What the benchmark can use as a column. Each takes two equally long lists of scanpaths, and their mazes' field.
METRICS: dict[str, Pairwise] = {
    "nearest_neighbor": lambda a, b, field: _nearest_neighbors(a, b),
    "area": lambda a, b, field: _areas(a, b),
    "quadrilateral_area": _each(quadrilateral_area),
    "dtw": _each(dtw),
    "frechet": _each(frechet),
    "multimatch": _multimatch_distances,
}


def _line(scanpath: ArrayLike) -> np.ndarray:
    """Two points at least: a lone fixation is a saccade of length 0."""
    xy = _points(scanpath)
    return xy.repeat(2, 0) if len(xy) == 1 else xy


def _points(scanpath: ArrayLike) -> np.ndarray:
    xy = np.asarray(scanpath, float)
    if xy.ndim != 2 or xy.shape[1] != 2 or not 1 <= len(xy) <= MAX_POINTS:
        raise UserError(f"a scanpath must be 1 to {MAX_POINTS:,} (x, y) points, not of shape {xy.shape}")
    if not np.isfinite(xy).all():
        raise UserError("a scanpath must be finite, but this one holds NaN or infinity")
    return xy
