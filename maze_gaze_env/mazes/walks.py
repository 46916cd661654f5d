"""The bank of self-avoiding walks that mazes are laid from.

`tests/test_reference_mazes.py` makes the same walks and mazes one cell at a time, and is the place to start reading.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from maze_gaze_env.mazes.marks import EAST, MARKS_PER_CELL, NORTH, SOUTH, WEST, pixels_of_marks, symmetries_of_marks
from maze_gaze_env.mazes.walking import Stretches, distinct_walks

TURN_PROBABILITY = 0.4

# A cell's openings, by the heading that a walk enters it with, and by the one that it leaves with.
_NO_HEADING = 4  # into an entrance, and out of an exit
_OPENING_BEHIND = np.array([1 << WEST, 1 << NORTH, 1 << EAST, 1 << SOUTH, 0], np.uint8)
_OPENING_AHEAD = np.array([1 << EAST, 1 << SOUTH, 1 << WEST, 1 << NORTH, 0], np.uint8)


@dataclass(frozen=True)
class WalkBank:
    """Distinct walks from the top side, grouped by (entrance, exit). Symmetries supply the other sides.

    A walk is a run of marks, one for each cell. `marks.py` says what a mark is.
    """

    marks: np.ndarray  # every walk, end to end
    walk_start: np.ndarray  # (walks,) index into marks
    walk_length: np.ndarray  # (walks,) cells
    pair_start: np.ndarray  # (pairs,) index of the pair's first walk
    pair_count: np.ndarray  # (pairs,) walks
    symmetries: np.ndarray  # (8, 16 · size²): what each mark becomes
    pixels: np.ndarray  # (16 · size², 2): where each mark is


@lru_cache(maxsize=4)
def walk_bank(size: int, turn_probability: float, seed: int = 0) -> WalkBank:
    stretches = distinct_walks(size, turn_probability, seed)
    steps_in_walk = np.add.reduceat(stretches.steps, _starts(stretches.per_walk))
    length = steps_in_walk + 1
    start = _starts(length)

    entered_with = _headings_into_cells(stretches, steps_in_walk)
    left_with = np.roll(entered_with, -1)
    openings = _OPENING_BEHIND[entered_with] | _OPENING_AHEAD[left_with]

    # One running sum gives every cell, if each entrance is reached by a jump from the exit of the walk before.
    moves = np.array([1, size, -1, -size, 0], np.int32)[entered_with]
    entrances = stretches.entrances
    exits = entrances + np.add.reduceat(moves, start)
    moves[start] = entrances - np.r_[0, exits[:-1]]
    cells = np.cumsum(moves, dtype=np.int32)

    pairs = entrances * size**2 + exits
    by_pair = np.argsort(pairs, kind="stable")
    _, pair_start, pair_count = np.unique(pairs[by_pair], return_index=True, return_counts=True)
    return WalkBank(
        marks=MARKS_PER_CELL * cells + openings,
        walk_start=start[by_pair],
        walk_length=length[by_pair],
        pair_start=pair_start,
        pair_count=pair_count,
        symmetries=symmetries_of_marks(size),
        pixels=pixels_of_marks(size),
    )


def _headings_into_cells(stretches: Stretches, steps_in_walk: np.ndarray) -> np.ndarray:
    """For every cell of every walk, end to end."""
    heading_of_step = np.repeat(stretches.headings, stretches.steps)
    return np.insert(heading_of_step, _starts(steps_in_walk), _NO_HEADING)


def _starts(lengths: np.ndarray) -> np.ndarray:
    """Where runs of these lengths begin, if they are laid end to end."""
    return np.cumsum(lengths) - lengths
