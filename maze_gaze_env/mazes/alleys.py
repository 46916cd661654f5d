"""Blind alleys, carved from the solution through whatever lies beside it. None reaches the border, or another."""

import numpy as np
from numba import njit

from maze_gaze_env.mazes.lattice import HEADINGS, OPEN, WALL
from maze_gaze_env.mazes.walking import STRETCH
from maze_gaze_env.support.compiling import kernel

_SHORTEST = 5  # cells, unless it is blocked sooner
_LONGEST = 14
_FIRST_DRAWS = 3  # an alley's place, its side and its length. Each of its cells then takes one more
DRAWS_PER_ALLEY = _FIRST_DRAWS + _LONGEST


@kernel()
def carve(images: np.ndarray, paths: np.ndarray, lengths: np.ndarray, uniform: np.ndarray, turning: float) -> None:
    """Change `images`, by `uniform` (n, alleys, draws). Alleys are spread along the solution."""
    alleys = uniform.shape[1]
    for i in range(len(images)):
        taken = np.ones(images[i].shape, np.bool_)
        taken[2:-2, 2:-2] = False
        for x, y in paths[i]:
            taken[y, x] = True

        inner_cells = lengths[i] - 2
        for alley in range(alleys):
            draws = uniform[i, alley]
            place = 1 + int((alley + draws[0]) / alleys * inner_cells)
            heading = int(4 * draws[1])
            if alley % 2 == 1:  # or going straight on would always be right
                place, heading = _next_corner(paths[i, : lengths[i]], place)
            x, y = paths[i, place]
            _carve_one(images[i], taken, int(x), int(y), heading, draws, turning)


@njit
def _next_corner(path: np.ndarray, place: int) -> tuple[int, int]:
    """Its place on the path, or else the last before the exit, and the heading that leads into it."""
    while place + 2 < len(path) and (path[place + 1] == path[place - 1]).any():
        place += 1
    came_by = (path[place] - path[place - 1]) // 2
    return place, int((HEADINGS * came_by).sum(1).argmax())


@njit
def _carve_one(
    image: np.ndarray, taken: np.ndarray, x: int, y: int, heading: int, draws: np.ndarray, turning: float
) -> None:
    """It turns as a solution does, and also where it is blocked."""
    length = _SHORTEST + int(draws[2] * (_LONGEST - _SHORTEST + 1))
    stretch = 0
    for draw in draws[_FIRST_DRAWS : _FIRST_DRAWS + length]:
        side = 1 if int(1000 * draw) % 2 else 3  # its low digits choose right or left
        wanted = heading + side if stretch >= STRETCH and draw < turning else heading
        onward = _free_heading(taken, x, y, wanted, side)
        if onward < 0:
            return
        stretch = stretch + 1 if onward == heading else 1
        heading = onward

        dx, dy = HEADINGS[heading]
        x += 2 * dx
        y += 2 * dy
        taken[y, x] = True
        for to_x, to_y in HEADINGS:
            image[y + to_y, x + to_x] = WALL
        image[y - dy, x - dx] = OPEN


@njit
def _free_heading(taken: np.ndarray, x: int, y: int, wanted: int, side: int) -> int:
    """The first from `wanted` on, turning to one `side`, whose next cell is free. −1 if there is none."""
    for quarter_turns in range(4):
        heading = (wanted + side * quarter_turns) % 4
        dx, dy = HEADINGS[heading]
        if not taken[y + 2 * dy, x + 2 * dx]:
            return heading
    return -1
