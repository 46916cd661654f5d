"""Distances between any two scanpaths, each (n, 2) with n ≥ 1."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from maze_gaze_env.scanpaths.enclosure import enclosed_area
from maze_gaze_env.scanpaths.pairing import best_pairs, least_costs
from maze_gaze_env.support.arrays import as_array, stack_padded
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.field import Field

ENERGY_FIXATIONS = 12  # in a maze of the default size: the entrance, and one for each saccade
MAX_POINTS = 2000
_LEAST_DURATION = 1e-12  # so that two fixations of no duration can be compared


def nearest_neighbor(a: ArrayLike, b: ArrayLike) -> float:
    """The mean distance from a point of one scanpath to the nearest of the other, averaged both ways."""
    return _nearest_neighbor(_points(a), _points(b))


def area(a: ArrayLike, b: ArrayLike) -> float:
    """The area of all the faces that A, and B reversed, enclose. Never signed, so a loop that both make counts."""
    return _area(_points(a), _points(b))


def quadrilateral_area(a: ArrayLike, b: ArrayLike) -> float:
    """The area in Li et al.'s table: a sum of quadrilaterals, larger than `area`."""
    import similaritymeasures

    return float(similaritymeasures.area_between_two_curves(_line(a), _line(b)))


def dtw(a: ArrayLike, b: ArrayLike) -> float:
    """Dynamic time warping: the least sum of distances over an ordered pairing of the points."""
    return float(least_costs(_points(a), _points(b), by_sum=True)[-1, -1])


def frechet(a: ArrayLike, b: ArrayLike) -> float:
    """Discrete Fréchet distance: the least greatest distance over an ordered pairing of the points."""
    return float(least_costs(_points(a), _points(b), by_sum=False)[-1, -1])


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
    a = _line(a)
    b = _line(b)
    if screen is None:
        screen = _default_screen(np.vstack([a, b]))
    diagonal = _diagonal(screen)

    # Pair the saccades of A with those of B, in order, so that paired saccades are as alike as they can be.
    saccades_a = np.diff(a, axis=0)
    saccades_b = np.diff(b, axis=0)
    paired_a, paired_b = best_pairs(least_costs(saccades_a, saccades_b, by_sum=True)).T
    vectors_a = _as_complex(saccades_a[paired_a])
    vectors_b = _as_complex(saccades_b[paired_b])

    turn = np.angle(vectors_a) - np.angle(vectors_b)
    shorter_turn = (turn + np.pi) % (2 * np.pi) - np.pi
    between_starts = _as_complex(a[paired_a] - b[paired_b])

    duration = None
    if durations is not None:
        seconds_a = _paired_durations(durations[0], paired_a)
        seconds_b = _paired_durations(durations[1], paired_b)
        longer = np.maximum(seconds_a, seconds_b).clip(_LEAST_DURATION)
        duration = _similarity((seconds_a - seconds_b) / longer, greatest=1)
    return MultiMatch(
        shape=_similarity(vectors_a - vectors_b, greatest=2 * diagonal),
        direction=_similarity(shorter_turn, greatest=np.pi),
        length=_similarity(abs(vectors_a) - abs(vectors_b), greatest=diagonal),
        position=_similarity(between_starts, greatest=diagonal),
        duration=duration,
    )


def _similarity(differences: np.ndarray, greatest: float) -> float:
    return float(1 - np.median(abs(differences)) / greatest)


def _as_complex(xy: np.ndarray) -> np.ndarray:
    """x + iy, whose `abs` is the length and whose `angle` is the direction."""
    return xy @ [1, 1j]


def _diagonal(screen: tuple[float, float]) -> float:
    sides = as_array("screen", screen, float)
    if sides.shape != (2,):
        raise UserError(f"screen must be (width, height), not {screen!r}")
    return float(np.hypot(*sides))


def _paired_durations(durations: ArrayLike, fixations: np.ndarray) -> np.ndarray:
    seconds = as_array("a scanpath's durations", durations, float)
    if seconds.ndim != 1 or len(seconds) <= fixations.max():
        raise UserError(f"a scanpath's durations must be one for each fixation, not of shape {seconds.shape}")
    return seconds[fixations]


def multimatch_distance(a: ArrayLike, b: ArrayLike, screen: tuple[float, float] | None = None) -> float:
    """One minus the mean of MultiMatch's four spatial similarities."""
    similarity = multimatch(a, b, screen)
    spatial = [similarity.shape, similarity.direction, similarity.length, similarity.position]
    return 1 - float(np.mean(spatial))


def _default_screen(xy: np.ndarray) -> tuple[float, float]:
    field = Field()
    if (field.clip(xy) != xy).any():
        raise UserError("these scanpaths go well beyond a 39-pixel maze: give MultiMatch screen=(width, height)")
    return field.side, field.side


def rms_distances(a: Sequence[np.ndarray], b: Sequence[np.ndarray], fixations: int = ENERGY_FIXATIONS) -> np.ndarray:
    """(len(a), len(b)): the energy distance's d, over the first so many fixations. A short scanpath stays put."""
    vectors_a = stack_padded(a, fixations).reshape(len(a), -1)
    vectors_b = stack_padded(b, fixations).reshape(len(b), -1)
    return np.linalg.norm(vectors_a[:, None] - vectors_b, axis=2) / np.sqrt(fixations)


def _nearest_neighbor(a: np.ndarray, b: np.ndarray) -> float:
    import scipy.spatial  # slow to import

    distances = scipy.spatial.distance.cdist(a, b)
    from_a = distances.min(1).sum() / len(a)  # quicker than `mean` on so few points
    from_b = distances.min(0).sum() / len(b)
    return float((from_a + from_b) / 2)


def _area(a: np.ndarray, b: np.ndarray) -> float:
    ring = np.concatenate([a, b[::-1], a[:1]], dtype=float)
    return float(enclosed_area(np.ascontiguousarray(ring)))


def _multimatch_distances(a: Sequence[np.ndarray], b: Sequence[np.ndarray], field: Field) -> np.ndarray:
    screen = (field.side, field.side)
    return np.array([multimatch_distance(one, other, screen) for one, other in zip(a, b, strict=True)])


Pairwise = Callable[[Sequence[np.ndarray], Sequence[np.ndarray], Field], np.ndarray]


def _each(metric: Callable[[np.ndarray, np.ndarray], float]) -> Pairwise:
    """For a metric that does not depend on the field."""

    def distances(a: Sequence[np.ndarray], b: Sequence[np.ndarray], field: Field) -> np.ndarray:
        return np.array([metric(one, other) for one, other in zip(a, b, strict=True)])

    return distances


# What the benchmark can use as a column. Each takes two equally long lists of scanpaths, and their mazes' field.
METRICS: dict[str, Pairwise] = {
    "nearest_neighbor": _each(_nearest_neighbor),  # these two run on every pair of trials, so they skip the checks
    "area": _each(_area),
    "quadrilateral_area": _each(quadrilateral_area),
    "dtw": _each(dtw),
    "frechet": _each(frechet),
    "multimatch": _multimatch_distances,
}


def _line(scanpath: ArrayLike) -> np.ndarray:
    """Two points at least: a lone fixation is a saccade of length 0."""
    xy = _points(scanpath)
    if len(xy) == 1:
        return xy.repeat(2, axis=0)
    return xy


def _points(scanpath: ArrayLike) -> np.ndarray:
    xy = as_array("a scanpath", scanpath, float)
    is_points = xy.ndim == 2 and xy.shape[1] == 2
    if not is_points or not 1 <= len(xy) <= MAX_POINTS:
        raise UserError(f"a scanpath must be 1 to {MAX_POINTS:,} (x, y) points, not of shape {xy.shape}")
    if not np.isfinite(xy).all():
        raise UserError("a scanpath must be finite, but this one holds NaN or infinity")
    return xy
