"""The bank of self-avoiding walks that mazes are laid from."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from maze_gaze_env.mazes.maze import HEADINGS

ATTEMPTS = 300_000
TURN_PROBABILITY = 0.4
FIRST_STRETCH, STRETCH = 2, 3  # steps in one direction before a walk may turn
EAST, SOUTH, WEST, NORTH = range(4)

# Left to chance, a walk across more than this many stretches nearly always touches itself or turns back first.
# That is 32 cells at the default turn probability. In a wider maze each walk keeps roughly to a bearing.
_UNGUIDED_STRETCHES = 7.2
_GUIDED_ATTEMPTS = 40_000  # far more of them survive


@dataclass(frozen=True)
class WalkBank:
    """Distinct walks from the top side, grouped by (entrance, exit). Symmetries supply the other sides.

    A walk is a run of *marks*, one per cell: `16 · (y · size + x) + openings`, where bit h of `openings`
    says that the cell is open towards heading h.
    """

    marks: np.ndarray  # every walk, end to end
    walk_start: np.ndarray  # (walks,) index into marks
    walk_length: np.ndarray
    pair_start: np.ndarray  # (pairs,) index of the pair's first walk
    pair_count: np.ndarray
    symmetries: np.ndarray  # (8, 16 · size²): what each mark becomes
    pixels: np.ndarray  # (16 · size², 2): where each mark is


@lru_cache(maxsize=4)
def walk_bank(size: int, turn_probability: float, seed: int = 0) -> WalkBank:
    entrances, headings, steps, stretches = _distinct_walks(size, turn_probability, seed)
    length = np.add.reduceat(steps, np.cumsum(stretches) - stretches) + 1
    start = np.cumsum(length) - length

    # How each cell is entered; an entrance counts as entered by a fifth heading that opens nothing.
    entered = np.insert(np.repeat(headings, steps), start - np.arange(len(start)), 4)
    back, forth = np.array([[4, 8, 1, 2, 0], [1, 2, 4, 8, 0]], np.uint8)
    openings = back[entered] | forth[np.roll(entered, -1)]
    moves = np.array([1, size, -1, -size, 0], np.int32)[entered]
    exits = entrances + np.add.reduceat(moves, start)
    moves[start] = entrances - np.r_[0, exits[:-1]]
    marks = 16 * np.cumsum(moves, dtype=np.int32) + openings

    pairs = entrances * size**2 + exits
    order = np.argsort(pairs, kind="stable")
    _, pair_start, pair_count = np.unique(pairs[order], return_index=True, return_counts=True)
    y, x = np.divmod(np.arange(16 * size**2) // 16, size)
    pixels = 2 * np.stack([x, y], 1).astype(np.int16)
    return WalkBank(marks, start[order], length[order], pair_start, pair_count, _symmetries(size), pixels)


def _distinct_walks(size: int, turn_probability: float, seed: int) -> tuple[np.ndarray, ...]:
    """Walk all attempts at once, a straight stretch at a time.

    Returns each walk's entrance, the heading and steps of all stretches, and the stretches in each walk.
    """
    rng = np.random.default_rng(seed)
    guided = _needs_bearings(size, turn_probability)
    attempts = _GUIDED_ATTEMPTS if guided else ATTEMPTS
    x = rng.integers(1, size - 1, attempts, dtype=np.int16)
    bearing = _bearings(x, size, rng) if guided else np.zeros((attempts, 2))
    corners = np.stack([x, np.zeros_like(x)])[None]  # (corners so far, xy, walks)
    heading = np.full(attempts, SOUTH, np.int8)
    name = x.astype(np.uint64)  # a rolling hash of the walk
    found = []
    while len(heading):
        here, direction = corners[-1], HEADINGS.T.astype(np.int16).take(heading, axis=1)
        room = ((direction > 0) * (size - 1 - here) + (direction < 0) * here).sum(0)
        straight = rng.geometric(turn_probability, len(heading)) - 1 if turn_probability else size
        steps = np.minimum(room, straight + (FIRST_STRETCH if len(corners) == 1 else STRETCH))
        corners = np.concatenate([corners, [here + direction * steps.astype(np.int16)]])
        name = (name + (4 * steps + heading).astype(np.uint64) * 1024) * np.uint64(0x9E3779B97F4A7C15)
        name ^= name >> 29
        clear = ~_last_stretch_touches(corners)
        done = np.flatnonzero(clear & (steps == room))
        found.append(corners.take(done[np.unique(name[done], return_index=True)[1]], axis=2))
        going = np.flatnonzero(clear & (steps < room))
        corners, name = corners.take(going, axis=2), name[going]
        heading = (heading[going] + 1 + 2 * rng.integers(2, size=len(going), dtype=np.int8)) % 4
        if guided:
            bearing = bearing[going]
            heading = _steered(heading, bearing, rng)

    dx, dy = np.concatenate([np.diff(walks, axis=0).transpose(1, 2, 0).reshape(2, -1) for walks in found], 1)
    return (
        np.concatenate([walks[0, 0] for walks in found]).astype(np.int64),
        np.select([dx > 0, dy > 0, dx < 0], [EAST, SOUTH, WEST], NORTH).astype(np.uint8),
        abs(dx + dy).astype(np.int64),
        np.concatenate([np.full(walks.shape[2], len(walks) - 1) for walks in found]),
    )


def _needs_bearings(size: int, turn_probability: float) -> bool:
    if turn_probability == 0:
        return False
    mean_stretch = STRETCH - 1 + 1 / turn_probability
    return size > _UNGUIDED_STRETCHES * mean_stretch


def _bearings(entrance_x: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """(walks, xy): from each entrance towards a random point of the maze. The larger component is ±1."""
    towards = rng.uniform(0, size - 1, (len(entrance_x), 2))
    towards[:, 0] -= entrance_x
    return towards / abs(towards).max(1, keepdims=True)


def _steered(heading: np.ndarray, bearing: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The more a turn goes against its walk's bearing, the likelier it is to be made the other way."""
    against = -np.vecdot(HEADINGS[heading], bearing)
    other_way = rng.random(len(heading)) < against
    return np.where(other_way, (heading + 2) % 4, heading)


def _last_stretch_touches(corners: np.ndarray) -> np.ndarray:
    """Whether each walk's newest stretch crosses or lies beside an earlier one."""
    low, high = np.minimum(corners[:-1], corners[1:]), np.maximum(corners[:-1], corners[1:])
    gap = np.maximum(low[:-2] - high[-1], low[-1] - high[:-2]).clip(0)
    return (gap[:, 0] + gap[:, 1] <= 1).any(0)


def _symmetries(size: int) -> np.ndarray:
    cell, openings = np.divmod(np.arange(16 * size**2), 16)
    y, x = np.divmod(cell, size)
    east, south, west, north = (openings >> h & 1 for h in range(4))
    images = []
    for _ in range(4):
        x, east, west = size - 1 - x, west, east  # mirror
        images.append(16 * (y * size + x) + east + 2 * south + 4 * west + 8 * north)
        x, y, east, south, west, north = y, x, south, east, north, west  # transpose
        images.append(16 * (y * size + x) + east + 2 * south + 4 * west + 8 * north)
    return np.array(images, np.int32)
