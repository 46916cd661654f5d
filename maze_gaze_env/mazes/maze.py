"""A maze, and many mazes held as arrays. Positions are pixels (x, y), y down."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from maze_gaze_env.support.arrays import stack_padded
from maze_gaze_env.support.errors import UserError

MAX_SIZE = 128
HEADINGS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])  # east, south, west, north


class Maze:
    """An image, 1 = open, and the cells (n, 2) of its solution, entrance first.

    A maze of `size` × `size` cells is `2·size − 1` pixels wide. Cells sit at even coordinates, and the
    pixel between two cells is their wall or passage.
    """

    def __init__(self, image: ArrayLike, path: ArrayLike) -> None:
        image = _checked_image(np.asarray(image))
        self._hold(image, _checked_path(np.asarray(path), image))

    def _hold(self, image: np.ndarray, path: np.ndarray) -> None:
        self.image, self.path = image.astype(np.uint8, order="C"), path.astype(np.int64)
        self.image.flags.writeable = self.path.flags.writeable = False

    @property
    def size(self) -> int:
        return (len(self.image) + 1) // 2

    @property
    def entrance(self) -> np.ndarray:
        return self.path[0]

    @property
    def exit(self) -> np.ndarray:
        return self.path[-1]

    @cached_property
    def digest(self) -> str:
        """A name for the maze's content that is the same on every machine."""
        return hashlib.sha256(self.image.tobytes() + self.path.astype("<i2").tobytes()).hexdigest()[:16]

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
    def of(cls, mazes: Iterable[Maze]) -> "MazeSet":
        if isinstance(mazes, MazeSet):
            return mazes
        mazes = list(mazes) if isinstance(mazes, Iterable) else []
        if not mazes or not all(isinstance(maze, Maze) for maze in mazes):
            raise UserError("expected a sequence of one or more Maze objects")
        if len(sizes := {maze.size for maze in mazes}) > 1:
            raise UserError(f"mazes must share one size, but these have {sorted(sizes)} cells a side")
        lengths = np.array([len(maze.path) for maze in mazes])
        paths = stack_padded([maze.path for maze in mazes]).astype(np.int16)
        return cls(np.stack([maze.image for maze in mazes]), paths, lengths)

    @property
    def size(self) -> int:
        return (self.images.shape[-1] + 1) // 2

    def __len__(self) -> int:
        return len(self.lengths)

    @overload
    def __getitem__(self, index: int) -> Maze: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray) -> "MazeSet": ...
    def __getitem__(self, index: int | slice | np.ndarray) -> "Maze | MazeSet":
        if isinstance(index, int | np.integer):
            maze = Maze.__new__(Maze)  # a set's mazes are sound, and checking one takes far longer than making it
            maze._hold(self.images[index], self.paths[index, : self.lengths[index]])
            return maze
        return MazeSet(self.images[index], self.paths[index], self.lengths[index])

    def replace(self, rows: np.ndarray, new: "MazeSet") -> "MazeSet":
        """A copy with the mazes of `new` in `rows`."""
        along = np.arange(max(self.paths.shape[1], new.paths.shape[1]))
        images, paths, lengths = self.images.copy(), self.paths.take(along, 1, mode="clip"), self.lengths.copy()
        images[rows], paths[rows], lengths[rows] = new.images, new.paths.take(along, 1, mode="clip"), new.lengths
        return MazeSet(images, paths, lengths)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self)} mazes of {self.size} × {self.size} cells>"


def _checked_image(image: np.ndarray) -> np.ndarray:
    side = len(image) if image.ndim == 2 else 0
    if image.shape != (side, side) or side % 2 == 0 or not 3 <= side < 2 * MAX_SIZE:
        raise UserError(
            f"a maze's image must be square, with an odd side of 3 to {2 * MAX_SIZE - 1} pixels, "
            f"not of shape {image.shape}"
        )
    if not ((image == 0) | (image == 1)).all():
        raise UserError("a maze's image must hold only 0 (wall) and 1 (open)")
    return image


def _checked_path(path: np.ndarray, image: np.ndarray) -> np.ndarray:
    if path.ndim != 2 or path.shape[1] != 2 or len(path) < 2 or path.dtype.kind not in "iuf":
        raise UserError(f"a maze's path must be two or more (x, y) numbers, not of shape {path.shape}")

    def require(good: np.ndarray | np.bool, fault: str) -> None:
        if not good.all():
            at = tuple(path[good.argmin()].tolist())
            raise UserError(f"the path is not a corridor of its image: at {at} it {fault}")

    require(((path >= 0) & (path < len(image))).all(1), "leaves the image")
    require((path % 2 == 0).all(1), "is not on a cell (cells have even pixel coordinates)")
    path = path.astype(np.int64)
    steps = np.diff(path, axis=0)
    require(abs(steps).sum(1) == 2, "does not go on to a neighbouring cell")
    framed = np.zeros((len(image) + 2,) * 2, np.uint8)
    framed[1:-1, 1:-1] = image

    def is_open(pixels: np.ndarray) -> np.ndarray:
        return framed[pixels[..., 1] + 1, pixels[..., 0] + 1]

    require(is_open(path) == 1, "stands in a wall")
    require(is_open(path[:-1] + steps // 2) == 1, "goes through a wall")
    require(np.r_[True, (steps[:-1] + steps[1:]).any(1)], "turns back")
    needed = np.r_[1, np.full(len(path) - 2, 2), 1]
    require(is_open(path[:, None] + HEADINGS).sum(1) == needed, "has a side opening")
    return path
