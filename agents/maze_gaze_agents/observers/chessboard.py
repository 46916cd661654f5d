"""A maze's cells, split by the colours of a chessboard.

Number the cells along rows of odd length. Then a number's lowest bit is the cell's *colour*, the rest is its *place*
among that colour's cells, and a hop by one heading adds the same *shift* to every place of a colour.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit

from maze_gaze_env.mazes.lattice import HEADINGS

NO_CELL = -1


class Chessboard(NamedTuple):
    cells: np.ndarray  # (2, places): the cell `y · size + x` of each colour and place, or NO_CELL
    shifts: np.ndarray  # (2, 4): from each colour, by each heading
    squares: np.ndarray  # (size², 2): each cell's colour and place


@cache
def chessboard(size: int, spare: int) -> Chessboard:
    """It has room for a hop off any edge, and `spare` more places at the end."""
    row = size + 1 - size % 2
    margin = row + 1  # it is even, and twice the greatest shift
    y, x = np.divmod(np.arange(size**2), size)
    places, colours = np.divmod(margin + y * row + x, 2)
    cells = np.full((2, places[-1] + 1 + margin // 2 + spare), NO_CELL)
    cells[colours, places] = np.arange(size**2)
    moves = np.array([1, row, -1, -row])
    shifts = np.stack([moves // 2, (moves + 1) // 2])
    return Chessboard(cells, shifts, np.stack([colours, places], axis=1))


@cache
def border_of(size: int) -> np.ndarray:
    """(size, size): whether each cell is on the border."""
    return np.pad(np.zeros((size - 2, size - 2), bool), 1, constant_values=True)


@lru_cache(maxsize=4096)
def leads_inward(size: int, cell: int) -> np.ndarray:
    """(4,): whether each heading goes from `cell` to an inner one."""
    y, x = divmod(cell, size)
    neighbours = HEADINGS + np.array([x, y])
    return ((neighbours > 0) & (neighbours < size - 1)).all(1)


@njit
def on_chessboard(maps: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """(k, places) from `maps` (k, size²), for the `cells` of one colour. It is 0 where there is no cell."""
    laid_out = np.zeros((len(maps), len(cells)), np.float32)
    for k in range(len(maps)):
        for place, cell in enumerate(cells):
            if cell != NO_CELL:
                laid_out[k, place] = maps[k, cell]
    return laid_out
