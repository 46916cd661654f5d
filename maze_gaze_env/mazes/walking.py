"""Self-avoiding walks from a maze's top side. All attempts walk at once, a straight stretch at a time.

Positions here count cells, not pixels. A walk is held as its *corners*: its entrance, and the end of each stretch.
"""

from typing import NamedTuple

import numpy as np

from maze_gaze_env.mazes.lattice import HEADINGS
from maze_gaze_env.mazes.marks import EAST, NORTH, SOUTH, WEST

TURN_PROBABILITY = 0.4
ATTEMPTS = 300_000
FIRST_STRETCH = 2  # steps in one direction before a walk may first turn
STRETCH = 3  # and before it may turn again

# Left to chance, a walk across more than this many stretches nearly always touches itself or turns back first.
# That is 32 cells at the default turn probability. In a wider maze each walk keeps roughly to a bearing.
_UNGUIDED_STRETCHES = 7.2
GUIDED_ATTEMPTS = 40_000  # far more of them survive

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_ROOM_FOR_ENTRANCE = 1024  # a hash starts as the entrance's x, so a stretch is added above those bits


class Stretches(NamedTuple):
    """The straight stretches of many walks, end to end."""

    entrances: np.ndarray  # (walks,) x, on the top row
    per_walk: np.ndarray  # (walks,) how many stretches each has
    headings: np.ndarray  # (stretches,)
    steps: np.ndarray  # (stretches,)


def distinct_walks(size: int, turn_probability: float) -> Stretches:
    """The attempts that reach the border without touching themselves, less any repeats."""
    rng = np.random.default_rng(0)
    walkers = _Walkers(size, turn_probability, rng)
    finished = []
    while len(walkers) > 0:
        on_border = walkers.walk_a_stretch()
        clear = ~_last_stretch_touches(walkers.corners)
        finished.append(walkers.distinct_corners(clear & on_border))
        walkers.keep(clear & ~on_border)
        walkers.turn()
    return _as_stretches(finished)


class _Walkers:
    """The attempts that are still walking."""

    def __init__(self, size: int, turn_probability: float, rng: np.random.Generator) -> None:
        self.size = size
        self.turn_probability = turn_probability
        self.rng = rng

        guided = _needs_bearings(size, turn_probability)
        attempts = GUIDED_ATTEMPTS if guided else ATTEMPTS
        x = rng.integers(1, size - 1, attempts, dtype=np.int16)
        y = np.zeros_like(x)
        self.corners = np.stack([x, y])[None]  # (corners so far, xy, walks)
        self.headings = np.full(attempts, SOUTH, np.int8)
        self.hashes = x.astype(np.uint64)  # equal for equal walks, and far quicker to compare
        self.bearings = _bearings(x, size, rng) if guided else None

    def __len__(self) -> int:
        return len(self.headings)

    def walk_a_stretch(self) -> np.ndarray:
        """Go straight on, up to a turn or the border. Returns whether each walk is on the border."""
        here = self.corners[-1]
        direction = HEADINGS.T.astype(np.int16).take(self.headings, axis=1)  # (xy, walks)
        # Of these four distances, two for each axis, all are 0 but the one that lies ahead.
        to_far_border = np.maximum(direction, 0) * (self.size - 1 - here)
        to_near_border = np.maximum(-direction, 0) * here
        to_border = (to_far_border + to_near_border).sum(0)
        steps = np.minimum(to_border, self._steps_before_turning())

        there = here + direction * steps.astype(np.int16)
        self.corners = np.concatenate([self.corners, [there]])

        stretch = (len(HEADINGS) * steps + self.headings).astype(np.uint64)
        self.hashes = (self.hashes + stretch * _ROOM_FOR_ENTRANCE) * _HASH_MULTIPLIER
        self.hashes ^= self.hashes >> 29
        return steps == to_border

    def _steps_before_turning(self) -> np.ndarray:
        if self.turn_probability == 0:
            return np.full(len(self), self.size)
        least = FIRST_STRETCH if len(self.corners) == 1 else STRETCH
        turns_declined = self.rng.geometric(self.turn_probability, len(self)) - 1
        return least + np.minimum(turns_declined, self.size)

    def distinct_corners(self, chosen: np.ndarray) -> np.ndarray:
        """(corners, xy, walks): the `chosen` walks, each once."""
        walks = np.flatnonzero(chosen)
        _, first_of_its_kind = np.unique(self.hashes[walks], return_index=True)
        return self.corners.take(walks[first_of_its_kind], axis=2)

    def keep(self, chosen: np.ndarray) -> None:
        walks = np.flatnonzero(chosen)
        self.corners = self.corners.take(walks, axis=2)
        self.headings = self.headings[walks]
        self.hashes = self.hashes[walks]
        if self.bearings is not None:
            self.bearings = self.bearings[walks]

    def turn(self) -> None:
        coin = self.rng.integers(2, size=len(self), dtype=np.int8)
        right_turns = 1 + 2 * coin  # three of them make a left turn
        self.headings = (self.headings + right_turns) % len(HEADINGS)
        if self.bearings is not None:
            self.headings = _steered(self.headings, self.bearings, self.rng)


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


def _steered(headings: np.ndarray, bearings: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The more a turn goes against its walk's bearing, the likelier it is to be made the other way."""
    against = -np.vecdot(HEADINGS[headings], bearings)
    turns_the_other_way = rng.random(len(headings)) < against
    opposite = (headings + 2) % len(HEADINGS)
    return np.where(turns_the_other_way, opposite, headings)


def _last_stretch_touches(corners: np.ndarray) -> np.ndarray:
    """Whether each walk's newest stretch crosses or lies beside an earlier one."""
    # Each stretch is a box one cell wide: (stretches, xy, walks).
    low = np.minimum(corners[:-1], corners[1:])
    high = np.maximum(corners[:-1], corners[1:])

    earlier = slice(None, -2)  # the stretch just before the newest shares a corner with it
    gap_by_axis = np.maximum(low[earlier] - high[-1], low[-1] - high[earlier]).clip(0)
    steps_apart = gap_by_axis[:, 0] + gap_by_axis[:, 1]
    return (steps_apart <= 1).any(0)


def _as_stretches(groups: list[np.ndarray]) -> Stretches:
    """From groups of walks, each (corners, xy, walks)."""
    entrances = []
    per_walk = []
    moves = []
    for corners in groups:
        corners_each, _, walks = corners.shape
        entrances.append(corners[0, 0])
        per_walk.append(np.full(walks, corners_each - 1))
        by_axis_and_walk = np.diff(corners, axis=0).transpose(1, 2, 0)
        moves.append(by_axis_and_walk.reshape(2, -1))

    dx, dy = np.concatenate(moves, axis=1)
    return Stretches(
        entrances=np.concatenate(entrances).astype(np.int64),
        per_walk=np.concatenate(per_walk),
        headings=np.select([dx > 0, dy > 0, dx < 0], [EAST, SOUTH, WEST], NORTH),
        steps=abs(dx + dy).astype(np.int64),
    )
