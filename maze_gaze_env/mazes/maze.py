"""A maze, and many mazes held as arrays. Positions are pixels (x, y), y down."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from maze_gaze_env.mazes.lattice import HEADINGS, MAX_SIZE, OPEN, WALL, side_of, size_of
from maze_gaze_env.mazes.solving import second_way
from maze_gaze_env.mazes.tracing import traced
from maze_gaze_env.support.arrays import as_array, stack_padded
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike

_LEAST_SIDE = 3  # pixels: two cells


class Maze:
    """An image, 1 = open, and the cells (n, 2) of its solution, entrance first.

    A maze of `size` × `size` cells is `2·size − 1` pixels wide. Cells sit at even coordinates, and the
    pixel between two cells is their wall or passage. The solution must be the only way from its entrance to its exit.
    """

    def __init__(self, image: ArrayLike, path: ArrayLike) -> None:
        image = as_array("a maze's image", image)
        path = as_array("a maze's path", path)
        _check_image(image)
        _check_path(path, image)
        self._hold(image, path)

    @classmethod
    def from_image(
        cls, image: ArrayLike | PathLike, entrance: ArrayLike | None = None, exit: ArrayLike | None = None
    ) -> Maze:
        """From an array, lines of text, or a .png or .txt file. It finds the cells and the path.

        Corridors are light, or 1. `entrance` and `exit` are (x, y) in the drawing, unless it shows them itself.
        """
        return cls(*traced(image, entrance, exit))

    def _hold(self, image: np.ndarray, path: np.ndarray) -> None:
        self.image = image.astype(np.uint8, order="C")
        self.path = path.astype(np.int64)
        self.image.flags.writeable = False
        self.path.flags.writeable = False

    @property
    def size(self) -> int:
        return size_of(self.image)

    @property
    def entrance(self) -> np.ndarray:
        return self.path[0]

    @property
    def exit(self) -> np.ndarray:
        return self.path[-1]

    @property
    def turns(self) -> int:
        """Along the solution."""
        return int(np.diff(self.path, 2, axis=0).any(1).sum())

    @cached_property
    def digest(self) -> str:
        """A name for the maze's content that is the same on every machine."""
        content = self.image.tobytes() + self.path.astype("<i2").tobytes()
        return hashlib.sha256(content).hexdigest()[:16]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Maze) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        ends = f"{tuple(self.entrance.tolist())} to {tuple(self.exit.tolist())}"
        return f"<Maze of {self.size} × {self.size} cells, solved by {len(self.path)} from {ends}>"


@dataclass(frozen=True, eq=False, repr=False)
class MazeSet(Sequence[Maze]):
    """Mazes of one size: a sequence of `Maze` that is stored as three arrays."""

    images: np.ndarray  # (n, side, side) uint8
    paths: np.ndarray  # (n, longest, 2) int16; a shorter path repeats its exit
    lengths: np.ndarray  # (n,) cells in each path

    @classmethod
    def of(cls, mazes: Iterable[Maze]) -> MazeSet:
        if isinstance(mazes, MazeSet):
            return mazes
        mazes = list(mazes) if isinstance(mazes, Iterable) else []
        if not mazes or not all(isinstance(maze, Maze) for maze in mazes):
            raise UserError("expected a sequence of one or more Maze objects")
        sizes = {maze.size for maze in mazes}
        if len(sizes) > 1:
            raise UserError(f"mazes must share one size, but these have {sorted(sizes)} cells a side")
        lengths = np.array([len(maze.path) for maze in mazes])
        paths = stack_padded([maze.path for maze in mazes]).astype(np.int16)
        images = np.stack([maze.image for maze in mazes])
        return cls(images, paths, lengths)

    @property
    def size(self) -> int:
        return size_of(self.images)

    @property
    def turns(self) -> np.ndarray:
        """Along each solution."""
        return np.array([maze.turns for maze in self])

    def __len__(self) -> int:
        return len(self.lengths)

    @overload
    def __getitem__(self, index: int) -> Maze: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray) -> MazeSet: ...
    def __getitem__(self, index: int | slice | np.ndarray) -> Maze | MazeSet:
        if isinstance(index, int | np.integer):
            maze = Maze.__new__(Maze)  # a set's mazes are sound, and checking one takes far longer than making it
            maze._hold(self.images[index], self.paths[index, : self.lengths[index]])
            return maze
        return MazeSet(self.images[index], self.paths[index], self.lengths[index])

    def sample(self, n: int, rng: np.random.Generator) -> MazeSet:
        """n of them, drawn with replacement."""
        return self[rng.integers(len(self), size=n)]

    @cached_property
    def digest(self) -> str:
        """A name for the content."""
        return hashlib.sha256("".join(maze.digest for maze in self).encode()).hexdigest()[:16]

    def replace(self, rows: np.ndarray, new: MazeSet) -> MazeSet:
        """A copy with the mazes of `new` in `rows`."""
        images = self.images.copy()
        images[rows] = new.images

        longest = max(self.paths.shape[1], new.paths.shape[1])
        along = np.arange(longest)
        paths = self.paths.take(along, axis=1, mode="clip")  # clipping pads a path with its exit
        paths[rows] = new.paths.take(along, axis=1, mode="clip")

        lengths = self.lengths.copy()
        lengths[rows] = new.lengths
        return MazeSet(images, paths, lengths)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self)} mazes of {self.size} × {self.size} cells>"


def _check_image(image: np.ndarray) -> None:
    widest = side_of(MAX_SIZE)
    is_square = image.ndim == 2 and image.shape[0] == image.shape[1]
    if not is_square or len(image) not in range(_LEAST_SIDE, widest + 1, 2):
        raise UserError(
            f"a maze's image must be square, with an odd side of {_LEAST_SIDE} to {widest} pixels, "
            f"not of shape {image.shape}"
        )
    if not ((image == WALL) | (image == OPEN)).all():
        raise UserError("a maze's image must hold only 0 (wall) and 1 (open)")


def _check_path(path: np.ndarray, image: np.ndarray) -> None:
    is_points = path.ndim == 2 and path.shape[1] == 2
    is_numbers = path.dtype.kind in "iuf"
    if not is_points or not is_numbers or len(path) < 2:
        raise UserError(f"a maze's path must be two or more (x, y) numbers, not of shape {path.shape}")

    def require(good: np.ndarray | np.bool, fault: str) -> None:
        """`good` has a flag for each cell, from the entrance on."""
        if not good.all():
            first_bad_cell = tuple(path[good.argmin()].tolist())
            raise UserError(f"the path is not a corridor of its image: at {first_bad_cell} it {fault}")

    inside = (path >= 0) & (path < len(image))
    require(inside.all(1), "leaves the image")
    require((path % 2 == 0).all(1), "is not on a cell (cells have even pixel coordinates)")

    path = path.astype(np.int64)
    steps = np.diff(path, axis=0)
    require(abs(steps).sum(1) == 2, "does not go on to a neighbouring cell")

    walled_in = np.full((len(image) + 2, len(image) + 2), WALL, np.uint8)
    walled_in[1:-1, 1:-1] = image

    def is_open(pixels: np.ndarray) -> np.ndarray:
        x = pixels[..., 0]
        y = pixels[..., 1]
        return walled_in[y + 1, x + 1] == OPEN

    passages = path[:-1] + steps // 2
    require(is_open(path), "stands in a wall")
    require(is_open(passages), "goes through a wall")

    goes_onward = (steps[:-1] + steps[1:]).any(1)
    require(np.r_[True, goes_onward], "turns back")

    openings = np.count_nonzero(is_open(path[:, None] + HEADINGS), axis=1)
    openings_needed = np.full(len(path), 2)
    openings_needed[[0, -1]] = 1
    if (openings == openings_needed).all():  # as in most mazes, and far quicker than a search
        return

    _, first_visits = np.unique(path, axis=0, return_index=True)
    require(np.isin(np.arange(len(path)), first_visits), "comes back to where it has been")
    fork = second_way(image, path)
    if fork is not None:
        raise UserError(f"the maze has more than one solution: another way leaves the path at {fork}")
