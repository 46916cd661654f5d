"""The way through a maze, by breadth-first search. A cell is its pixel (x, y)."""

from collections import deque
from collections.abc import Collection, Iterator

import numpy as np

from maze_gaze_env.mazes.lattice import HEADINGS, OPEN
from maze_gaze_env.support.errors import UserError

Cell = tuple[int, int]


def solution(image: np.ndarray, entrance: Cell, exit: Cell) -> np.ndarray:
    """(cells, 2): a shortest path."""
    came_from = reachable(image, [entrance])
    if exit not in came_from:
        raise UserError("no open way leads from the entrance to the exit. Corridors must be light, or 1")
    path = [exit]
    while path[-1] != entrance:
        path.append(came_from[path[-1]])
    return np.array(path[::-1])


def only_exit(image: np.ndarray, entrance: Cell) -> Cell:
    """The far end of an unbranched corridor, or else the one other border cell that can be reached."""
    others = [cell for cell in reachable(image, [entrance]) if cell != entrance]
    if not others:
        raise UserError("the entrance is walled in. Corridors must be light, or 1")
    ends = [cell for cell in others if len(list(_neighbours(image, cell))) == 1]
    starts_a_corridor = len(list(_neighbours(image, entrance))) == 1
    if starts_a_corridor and len(ends) == 1:
        return ends[0]

    height, width = image.shape
    on_border = [(x, y) for x, y in others if x in (0, width - 1) or y in (0, height - 1)]
    if len(on_border) != 1:
        raise UserError(f"the maze branches, and {len(on_border)} border cells can be reached: give the exit too")
    return on_border[0]


def second_way(image: np.ndarray, path: np.ndarray) -> Cell | None:
    """A cell of the path to which there is also a way that leaves the path, if there is one."""
    cut = image.copy()
    x, y = ((path[:-1] + path[1:]) // 2).T
    cut[y, x] = 0

    # With the path's own passages shut, no two of its cells may be joined.
    on_path = [(x, y) for x, y in path.tolist()]
    joined_to: dict[Cell, Cell] = {}
    for cell, before in reachable(cut, on_path).items():
        joined_to[cell] = joined_to.get(before, cell)
    for cell, own in joined_to.items():
        if any(joined_to[neighbour] != own for neighbour in _neighbours(cut, cell)):
            return own
    return None


def reachable(image: np.ndarray, starts: Collection[Cell]) -> dict[Cell, Cell]:
    """Each cell that can be reached, nearest first, and the one before it. Before a start is itself."""
    came_from = {start: start for start in starts}
    waiting = deque(starts)
    while waiting:
        cell = waiting.popleft()
        for neighbour in _neighbours(image, cell):
            if neighbour not in came_from:
                came_from[neighbour] = cell
                waiting.append(neighbour)
    return came_from


def _neighbours(image: np.ndarray, cell: Cell) -> Iterator[Cell]:
    x, y = cell
    height, width = image.shape
    for dx, dy in HEADINGS.tolist():
        is_inside = 0 <= x + 2 * dx < width and 0 <= y + 2 * dy < height
        if is_inside and image[y + dy, x + dx] == OPEN and image[y + 2 * dy, x + 2 * dx] == OPEN:
            yield x + 2 * dx, y + 2 * dy
