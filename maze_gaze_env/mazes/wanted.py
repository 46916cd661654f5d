"""Solutions of a wanted length and number of turns."""

from typing import Any

import numpy as np

from maze_gaze_env.mazes.marks import EAST, MARKS_PER_CELL, NORTH, SOUTH, WEST
from maze_gaze_env.mazes.walks import SYMMETRIES, WalkBank, uniform_for
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import checked

Span = tuple[int, int]  # both ends are included

_ANY = (0, 10**6)
_CORNERS = [(1 << sideways) | (1 << upright) for sideways in (EAST, WEST) for upright in (NORTH, SOUTH)]


def as_span(name: str, wanted: Any) -> Span:
    """From a number, a pair or a `range`. None is any."""
    if wanted is None:
        return _ANY
    if isinstance(wanted, range) and wanted.step == 1:
        wanted = (wanted.start, wanted.stop - 1)
    ends = list(wanted) if isinstance(wanted, tuple | list) else [wanted, wanted]
    ends = [checked(name, end, int) for end in ends]
    if len(ends) != 2 or not 0 <= ends[0] <= ends[1]:
        raise UserError(f"{name} must be a whole number, or the least and the most, not {wanted!r}")
    return ends[0], ends[1]


def solutions_with(bank: WalkBank, cells: Span, turns: Span, n: int, rng: np.random.Generator) -> np.ndarray:
    """(n,) numbers that choose such walks, each as likely as ever. None comes twice until all have come."""
    has_the_cells = _within(bank.walk_length, cells)
    if not has_the_cells.any():
        known = f"{bank.walk_length.min()} to {bank.walk_length.max()}"
        raise UserError(f"no solution has {_in_words(cells)} cells: at this size they have {known}")
    turns_of_walks = _turns(bank)
    walks = np.flatnonzero(has_the_cells & _within(turns_of_walks, turns))
    if len(walks) == 0:
        known = ", ".join(map(str, np.unique(turns_of_walks[has_the_cells])))
        raise UserError(f"no solution of that length has {_in_words(turns)} turns: choose from {known}")

    walks = walks.repeat(SYMMETRIES)
    symmetries = np.arange(len(walks)) % SYMMETRIES
    pairs = np.searchsorted(bank.pair_start, walks, "right") - 1
    waits = rng.exponential(bank.pair_count[pairs])  # a race, which a walk with few rivals in its pair tends to win

    chosen: dict[bytes, int] = {}  # a walk and its mirror image may both be in the bank
    for place in np.argsort(waits):
        start = bank.walk_start[walks[place]]
        marks = bank.marks[start : start + bank.walk_length[walks[place]]]
        chosen.setdefault(bank.symmetries[symmetries[place], marks].tobytes(), place)
        if len(chosen) == n:
            break
    order = np.resize(list(chosen.values()), n)
    return uniform_for(bank, pairs[order], walks[order], symmetries[order])


def _turns(bank: WalkBank) -> np.ndarray:
    corners_so_far = np.cumsum(np.isin(bank.marks % MARKS_PER_CELL, _CORNERS))
    return corners_so_far[bank.walk_start + bank.walk_length - 1] - corners_so_far[bank.walk_start]


def _within(values: np.ndarray, span: Span) -> np.ndarray:
    low, high = span
    return (low <= values) & (values <= high)


def _in_words(span: Span) -> str:
    low, high = span
    return str(low) if low == high else f"{low} to {high}"
