"""The bank of self-avoiding walks that mazes are laid from.

`tests/test_reference_mazes.py` makes the same walks and mazes one cell at a time, and is the place to start reading.
"""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maze_gaze_env.mazes.lattice import PAPER_SIZE
from maze_gaze_env.mazes.marks import MARKS_PER_CELL, pixels_of_marks, symmetries_of_marks
from maze_gaze_env.mazes.walking import TURN_PROBABILITY, Stretches, distinct_walks
from maze_gaze_env.support.arrays import Array
from maze_gaze_env.support.compiling import kernel

# One random draw chooses a walk. From its highest bits to its lowest:
_PAIR_BITS = 25
_WALK_BITS = 25
_SYMMETRY_BITS = 3
DRAW_BITS = _PAIR_BITS + _WALK_BITS + _SYMMETRY_BITS
SYMMETRIES = 2**_SYMMETRY_BITS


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


def uniform_for(bank: WalkBank, pairs: np.ndarray, walks: np.ndarray, symmetries: np.ndarray) -> np.ndarray:
    """Numbers between 0 and 1 whose draws choose these."""
    within_pairs = walks - bank.pair_start[pairs]
    draws = (pairs << (_WALK_BITS + _SYMMETRY_BITS)) | (within_pairs << _SYMMETRY_BITS) | symmetries
    return draws / 2**DRAW_BITS


@lru_cache(maxsize=4)
def walk_bank(size: int, turn_probability: float) -> WalkBank:
    if size == PAPER_SIZE and turn_probability == TURN_PROBABILITY:
        return bank_of(paper_walks(), size)
    return bank_of(distinct_walks(size, turn_probability), size)


def paper_walks() -> Stretches:
    """What `distinct_walks` gives by default, kept in a file, since it would be a fifth of a new process's time."""
    with np.load(Path(__file__).with_name("paper_walks.npz")) as saved:
        return Stretches(**{name: saved[name].astype(np.int64) for name in Stretches._fields})


def bank_of(stretches: Stretches, size: int) -> WalkBank:
    length = 1 + np.add.reduceat(stretches.steps, _starts(stretches.per_walk))
    start = _starts(length)
    marks = np.empty(length.sum(), np.int32)
    _fill_marks(marks, size, *stretches)

    exits = marks[start + length - 1] // MARKS_PER_CELL
    pairs = stretches.entrances * size**2 + exits
    by_pair = np.argsort(pairs, kind="stable")
    _, pair_start, pair_count = np.unique(pairs[by_pair], return_index=True, return_counts=True)
    return WalkBank(
        marks=marks,
        walk_start=start[by_pair],
        walk_length=length[by_pair],
        pair_start=pair_start,
        pair_count=pair_count,
        symmetries=symmetries_of_marks(size),
        pixels=pixels_of_marks(size),
    )


@kernel()
def _fill_marks(
    marks: np.ndarray, size: int, entrances: np.ndarray, per_walk: np.ndarray, headings: np.ndarray, steps: np.ndarray
) -> None:
    """Follow each walk. A step opens its cell ahead, and the next cell behind."""
    moves = (1, size, -1, -size)
    place = 0
    first_stretch = 0
    for walk, cell in enumerate(entrances):
        marks[place] = MARKS_PER_CELL * cell
        for stretch in range(first_stretch, first_stretch + per_walk[walk]):
            ahead = headings[stretch]
            behind = (ahead + 2) % 4
            for _ in range(steps[stretch]):
                marks[place] += 1 << ahead
                place += 1
                cell += moves[ahead]
                marks[place] = MARKS_PER_CELL * cell + (1 << behind)
        place += 1
        first_stretch += per_walk[walk]


def _starts(lengths: np.ndarray) -> np.ndarray:
    """Where runs of these lengths begin, if they are laid end to end."""
    return np.cumsum(lengths) - lengths
