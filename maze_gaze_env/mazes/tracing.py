"""From a drawing to a maze: find its cells, its entrance and exit, and the way between them.

A drawing may be magnified, have thin walls, a margin or an outer wall with gaps, and need not be square.
"""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from maze_gaze_env.mazes.lattice import MAX_SIZE, OPEN, side_of
from maze_gaze_env.mazes.pictures import Picture, as_picture
from maze_gaze_env.mazes.solving import Cell, only_exit, reachable, solution
from maze_gaze_env.support.arrays import as_array
from maze_gaze_env.support.errors import UserError

_ALIKE = 1.4  # bands whose widths are within this ratio are as wide as one another
_NO_LATTICE = (
    "the picture is not a maze on a square lattice, with a wall wherever four cells meet. Walls must be black or 0, "
    "with straight edges and square corners, and corridors light or 1"
)


class _Axis(NamedTuple):
    """Which of the drawing's rows, or columns, make each of the maze's."""

    starts: np.ndarray
    stops: np.ndarray

    @property
    def middles(self) -> np.ndarray:
        return (self.starts + self.stops) // 2


class _Grid(NamedTuple):
    """A drawing at one pixel for each cell or wall. An outer wall has gained a ring of cells outside it."""

    image: np.ndarray
    columns: _Axis
    rows: _Axis
    ring: np.ndarray  # (xy,): 1 if there is such a ring on the left, and on the top
    doors: list[Cell]  # the cells of that ring to which a gap leads

    def in_the_drawing(self, cell: Cell) -> tuple[int, int]:
        x, y = np.clip(cell - self.ring, 0, [len(self.columns.starts) - 1, len(self.rows.starts) - 1])
        return int(self.columns.middles[x]), int(self.rows.middles[y])

    def cell_at(self, name: str, given: Any) -> Cell:
        """For a position in the drawing."""
        xy = as_array(f"the {name}", given, float)
        if xy.shape != (2,) or not np.isfinite(xy).all():
            raise UserError(f"the {name} must be an (x, y) in the picture, not {given!r}")
        for door in self.doors:
            if self._pixel_at(xy) == self._pixel_at(np.array(self.in_the_drawing(door))):
                return door
        x, y = self._pixel_at(xy)
        is_inside = 0 <= y < self.image.shape[0] and 0 <= x < self.image.shape[1]
        if not is_inside or x % 2 or y % 2 or self.image[y, x] != OPEN:
            raise UserError(f"the {name} at (x, y) = ({xy[0]:g}, {xy[1]:g}) is on no open cell, and in no gap")
        return x, y

    def _pixel_at(self, xy: np.ndarray) -> Cell:
        """Outside the image if `xy` is outside the maze."""
        found = []
        for along, axis, ring in zip(xy.round(), (self.columns, self.rows), self.ring.tolist(), strict=True):
            places = np.flatnonzero((axis.starts <= along) & (along < axis.stops))
            found.append(int(places[0]) + ring if len(places) else -1)
        return found[0], found[1]


def traced(source: Any, entrance: Any, exit: Any) -> tuple[np.ndarray, np.ndarray]:
    """A maze's image and path. `entrance` and `exit` are positions in the drawing, or None."""
    picture = as_picture(source)
    grid = _grid_of(picture)
    if entrance is None:
        entrance = _middle_of(picture.entrance, "entrance")
    if exit is None:
        exit = _middle_of(picture.exit, "exit")
    if entrance is None:
        gaps = " and ".join(str(grid.in_the_drawing(door)) for door in grid.doors[:2])
        raise UserError("the entrance is not marked: give entrance=(x, y)" + (gaps and f". There are gaps at {gaps}"))

    start = grid.cell_at("entrance", entrance)
    end = _exit_of(grid, start) if exit is None else grid.cell_at("exit", exit)
    path = solution(grid.image, start, end)
    height, width = grid.image.shape
    side = max(height, width)
    return np.pad(grid.image, [(0, side - height), (0, side - width)]), path


def _exit_of(grid: _Grid, entrance: Cell) -> Cell:
    if not grid.doors:
        return only_exit(grid.image, entrance)
    within_reach = reachable(grid.image, [entrance])
    way_in = min(grid.doors, key=lambda door: math.dist(door, entrance))
    starts_there = math.dist(way_in, entrance) <= 2  # in the gap, or on the cell just inside it
    others = [door for door in grid.doors if door in within_reach and not (starts_there and door == way_in)]
    if len(others) != 1 or len(grid.doors) > 2:
        raise UserError(
            f"the outer wall has {len(grid.doors)} gaps, and the entrance leads to {len(others)} more: "
            "give the exit too. Corridors must be light, or 1"
        )
    return others[0]


def _middle_of(mark: np.ndarray, name: str) -> tuple[float, float] | None:
    """Of a letter or a dot."""
    y, x = np.nonzero(mark)
    if len(x) == 0:
        return None
    its_box = (np.ptp(x) + 1) * (np.ptp(y) + 1)
    if len(x) < 0.7 * its_box:  # a disc fills 0.79 of its box
        raise UserError(f"more than one place is marked as the {name}")
    return x.mean(), y.mean()


def _grid_of(picture: Picture) -> _Grid:
    height, width = picture.is_open.shape
    has_our_lattice = height % 2 == 1 and width % 2 == 1 and not picture.is_open[1::2, 1::2].any()
    is_as_we_draw = has_our_lattice and not _frame(picture.is_open).all()
    if is_as_we_draw:
        rows, columns = (_Axis(np.arange(length), np.arange(length) + 1) for length in (height, width))
    else:
        rows, columns = _axes_of(picture)
    if max(len(rows.starts), len(columns.starts)) > side_of(MAX_SIZE):
        raise UserError(f"the picture is blurred or ragged, or its maze has over {MAX_SIZE} cells a side")
    sampled = np.ix_(rows.middles, columns.middles)
    image = picture.is_open[sampled].astype(np.uint8)

    sides = [image[0], image[-1], image[:, 0], image[:, -1]]
    if not is_as_we_draw and any(side.all() for side in sides) and not all(side.all() for side in sides):
        raise UserError("the picture has a margin on some sides only. Write S and E in their gaps, and not outside")

    # Where four cells meet there is always wall. In our images that is at odd coordinates.
    for left, top in [(0, 0), (1, 1), (0, 1), (1, 0)]:
        corners = image[1 - top :: 2, 1 - left :: 2]
        if corners.size and not corners.any():
            return _with_a_ring(image, columns, rows, left, top)
    raise UserError(_NO_LATTICE)


def _with_a_ring(image: np.ndarray, columns: _Axis, rows: _Axis, left: int, top: int) -> _Grid:
    """Outside an outer wall go cells of solid wall, and an open one at each gap, so that the gaps stay in sight."""
    height, width = image.shape
    right = (left + width + 1) % 2
    bottom = (top + height + 1) % 2
    widths = [(top, bottom), (left, right)]
    is_ring = np.pad(np.zeros(image.shape, bool), widths, constant_values=True)
    image = np.pad(image, widths, mode="edge")
    doors = [(int(x), int(y)) for y, x in np.argwhere(is_ring & (image == OPEN))]
    return _Grid(image, columns, rows, np.array([left, top]), doors)


def _axes_of(picture: Picture) -> tuple[_Axis, _Axis]:
    """Its rows and its columns. A margin is one shade on all four sides."""
    is_open = picture.is_open
    known = ~picture.hidden
    row_edges = _edges(is_open, known)
    column_edges = _edges(is_open.T, known.T)
    if min(len(row_edges), len(column_edges)) < 3:
        raise UserError(_NO_LATTICE)

    if len(np.unique(_frame(is_open))) == 1:
        row_edges = row_edges[1:-1]
        column_edges = column_edges[1:-1]
    return _axis(row_edges), _axis(column_edges)


def _frame(image: np.ndarray) -> np.ndarray:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _edges(is_open: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Between bands of equal rows, with the picture's own two."""
    differs = (is_open[1:] != is_open[:-1]) & known[1:] & known[:-1]
    return np.array([0, *(1 + np.flatnonzero(differs.any(1))), len(is_open)])


def _axis(edges: np.ndarray) -> _Axis:
    """A band is one row of the maze, or several that are equal. Walls may be thinner than cells."""
    widths = np.diff(edges)
    if len(widths) < 2:
        raise UserError(_NO_LATTICE)
    thin = _narrowest(widths)
    patterns = []
    if (widths > _ALIKE * thin).any():
        thick = _narrowest(widths[widths > _ALIKE * thin])
        patterns = [(thin, thick), (thick, thin)]

    for pattern in patterns:
        cuts = _cut(edges, pattern, slack=thin / 2)
        if cuts is not None:
            return _Axis(cuts[:-1], cuts[1:])
    cuts = _cut(edges, (thin, thin), slack=np.inf)
    assert cuts is not None
    return _Axis(cuts[:-1], cuts[1:])


def _narrowest(widths: np.ndarray) -> float:
    """The mean of those that are the least, give or take a pixel's rounding."""
    least = widths.min()
    return float(widths[widths <= min(least + 1, _ALIKE * least)].mean())


def _cut(edges: np.ndarray, pattern: tuple[float, float], slack: float) -> np.ndarray | None:
    """Edges of rows that have the two widths by turns. None if a band is more than `slack` off that."""
    cuts = [edges[0]]
    for start, stop in pairwise(edges):
        most_rows = int((stop - start) / min(pattern)) + 1
        coming = np.resize(np.roll(pattern, len(cuts) - 1), most_rows).cumsum()
        misfits = abs(start + coming - stop)
        if misfits.min() >= slack:
            return None
        cuts += [*(start + coming[: misfits.argmin()]), stop]
    return np.rint(cuts).astype(int)
