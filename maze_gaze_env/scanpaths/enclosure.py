"""The area that a closed line encloses, however often it crosses itself.

n segments can cross n² times, but only their outline matters. So walk round it, always taking the sharpest right
turn. Points are first rounded to a fine grid of whole numbers, on which every test of touching or crossing is exact.

Each segment is held in both directions, as a start and a vector. A place is a segment and a share of the way along it.
"""

import math

import numpy as np

from maze_gaze_env.support.compiling import kernel

_GRID_BITS = 25  # products of two coordinates are then exact in float64
_RIGHT, _STRAIGHT, _LEFT, _BACK = range(4)


@kernel()
def enclosed_area(ring: np.ndarray) -> float:
    """`ring` is (n, 2), and ends on its first point."""
    ring = ring - ring[0]
    width = ring.max() - ring.min()
    spacing = 2.0 ** max(math.frexp(width)[1] - _GRID_BITS, -500)
    points = np.rint(ring / spacing)
    starts = np.concatenate((points[:-1], points[1:]))
    vectors = np.concatenate((points[1:], points[:-1])) - starts
    if not vectors.any():
        return 0.0

    leftmost = points[points[:, 0] == points[:, 0].min()]
    here = leftmost[leftmost[:, 1].argmin()]  # surely on the outline
    first = _leave_corner(starts, vectors, here, np.array([0.0, -1.0]))
    segment, along = first
    twice_area = 0.0
    while True:
        stop, crossed, along_crossed = _next_right_turn(starts, vectors, segment, along)
        there = starts[segment] + stop * vectors[segment]
        twice_area += _cross(here, there)
        here = there
        if crossed >= 0:
            segment, along = crossed, along_crossed
        else:
            segment, along = _leave_corner(starts, vectors, here, vectors[segment])
        if (segment, along) == first:
            return abs(twice_area) / 2 * spacing**2


@kernel()
def _next_right_turn(starts: np.ndarray, vectors: np.ndarray, segment: int, along: float) -> tuple[float, int, float]:
    """How far along `segment` another first leads off to the right, and that place. (1, −1, 0) if none does."""
    heading = vectors[segment]
    stop, crossed, along_crossed = 1.0, -1, 0.0
    for other in range(len(starts)):
        slant = _cross(heading, vectors[other])
        if slant >= 0:
            continue
        dx = starts[other, 0] - starts[segment, 0]
        dy = starts[other, 1] - starts[segment, 1]
        on_own = (dx * vectors[other, 1] - dy * vectors[other, 0]) / slant
        on_other = (dx * heading[1] - dy * heading[0]) / slant
        if not (along < on_own < 1 and 0 <= on_other < 1):
            continue
        if on_own < stop or (on_own == stop and _is_sharper(heading, vectors[other], vectors[crossed])):
            stop, crossed, along_crossed = on_own, other, on_other
    return stop, crossed, along_crossed


@kernel()
def _leave_corner(
    starts: np.ndarray, vectors: np.ndarray, corner: np.ndarray, heading: np.ndarray
) -> tuple[int, float]:
    """The place at which to go on from a segment's end."""
    best, along = -1, 0.0
    for other in range(len(starts)):
        vx, vy = vectors[other, 0], vectors[other, 1]
        dx = corner[0] - starts[other, 0]
        dy = corner[1] - starts[other, 1]
        passed = dx * vx + dy * vy
        length = vx * vx + vy * vy
        leads_on = dx * vy == dy * vx and 0 <= passed < length
        if leads_on and (best < 0 or _is_sharper(heading, vectors[other], vectors[best])):
            best, along = other, passed / length
    return best, along


@kernel()
def _is_sharper(heading: np.ndarray, a: np.ndarray, b: np.ndarray) -> bool:
    """Whether `a` turns further to the right of `heading` than `b` does."""
    if _side(heading, a) != _side(heading, b):
        return _side(heading, a) < _side(heading, b)
    return _cross(b, a) < 0


@kernel()
def _side(heading: np.ndarray, vector: np.ndarray) -> int:
    if _cross(heading, vector) < 0:
        return _RIGHT
    if _cross(heading, vector) > 0:
        return _LEFT
    return _STRAIGHT if heading[0] * vector[0] + heading[1] * vector[1] > 0 else _BACK


@kernel(inline="always")
def _cross(a: np.ndarray, b: np.ndarray) -> float:
    return a[0] * b[1] - a[1] * b[0]
