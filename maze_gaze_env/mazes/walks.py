"""The bank of self-avoiding walks that mazes are laid from.

`tests/test_reference_mazes.py` makes the same walks and mazes one cell at a time, and is the place to start reading.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from maze_gaze_env.mazes.marks import EAST, MARKS_PER_CELL, NORTH, SOUTH, WEST, pixels_of_marks, symmetries_of_marks
from maze_gaze_env.mazes.walking import Stretches, distinct_walks
from maze_gaze_env.support.arrays import Array

TURN_PROBABILITY = 0.4

# One random draw chooses a walk. From its highest bits to its lowest:
_PAIR_BITS = 25
_WALK_BITS = 25
_SYMMETRY_BITS = 3
DRAW_BITS = _PAIR_BITS + _WALK_BITS + _SYMMETRY_BITS

# A cell's openings, by the heading that a walk enters it with, and by the one that it leaves with.
_NO_HEADING = 4  # into an entrance, and out of an exit
_OPENING_BEHIND = np.array([1 << WEST, 1 << NORTH, 1 << EAST, 1 << SOUTH, 0], np.uint8)
_OPENING_AHEAD = np.array([1 << EAST, 1 << SOUTH, 1 << WEST, 1 << NORTH, 0], np.uint8)


class WalkBank(NamedTuple):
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


def choose_walks(bank: WalkBank, draws: Array) -> tuple[Array, Array, Array]:
    """Start, length and symmetry of a walk: its (entrance, exit) uniform, then uniform among that pair's."""
    pair_draw = draws >> (_WALK_BITS + _SYMMETRY_BITS)
    walk_draw = (draws >> _SYMMETRY_BITS) & ((1 << _WALK_BITS) - 1)
    symmetry = draws & ((1 << _SYMMETRY_BITS) - 1)

    pair = pair_draw % len(bank.pair_start)
    walk = bank.pair_start[pair] + walk_draw % bank.pair_count[pair]
    return bank.walk_start[walk], bank.walk_length[walk], symmetry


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
    move_by_heading = np.array([1, size, -1, -size, 0], np.int32)
    moves = move_by_heading[entered_with]
    moves_of_stretches = move_by_heading[stretches.headings] * stretches.steps
    entrances = stretches.entrances
    exits = entrances + np.add.reduceat(moves_of_stretches, _starts(stretches.per_walk))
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
