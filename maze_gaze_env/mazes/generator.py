"""The layered maze generator: walks are laid one over another, and the last is the solution."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from maze_gaze_env.mazes.marks import EAST, NORTH, OPENING_BITS, SOUTH, WEST
from maze_gaze_env.mazes.maze import MAX_SIZE, OPEN, PAPER_SIZE, MazeSet, side_of
from maze_gaze_env.mazes.walks import TURN_PROBABILITY, WalkBank, walk_bank
from maze_gaze_env.support.arrays import Array
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import Validated, between, check_integer

MIN_SIZE = 8
MAX_PIXELS = 4_000_000_000
_BYTES_PER_LAYER = 16  # its draw, as a float and as an integer. These count as pixels towards that limit
_PAPER_LAYERS = 50
_WALKS_AT_ONCE = 3000  # keeps the working arrays in the processor's cache

# One random draw chooses a walk. From its highest bits to its lowest:
_PAIR_BITS = 25
_WALK_BITS = 25
_SYMMETRY_BITS = 3
DRAW_BITS = _PAIR_BITS + _WALK_BITS + _SYMMETRY_BITS

Layers = Annotated[int, between(1, 10_000)]
Probability = Annotated[float, between(0, 1)]


@dataclass(frozen=True)
class MazeGenerator(Validated):
    """Turns random draws, one for each layer of each maze, into mazes."""

    STRICT: ClassVar[bool] = False

    size: Annotated[int, between(MIN_SIZE, MAX_SIZE)] = PAPER_SIZE
    layers: Layers | None = None
    turn_probability: Probability = TURN_PROBABILITY

    @property
    def depth(self) -> int:
        """The walks in a maze. By default 50 at size 20, and in proportion at other sizes."""
        if self.layers is None:
            return _PAPER_LAYERS * self.size // PAPER_SIZE
        return self.layers

    @property
    def bank(self) -> WalkBank:
        return walk_bank(self.size, self.turn_probability)

    def sample(self, n: int, rng: np.random.Generator) -> MazeSet:
        return self._compose(rng.random((n, self.depth)))

    def sample_each(self, rngs: Sequence[np.random.Generator]) -> MazeSet:
        """One maze from each random generator."""
        depth = self.depth
        return self._compose(np.array([rng.random(depth) for rng in rngs]))

    def _compose(self, uniform: np.ndarray) -> MazeSet:
        """From numbers (n, depth) between 0 and 1."""
        bank = self.bank
        draws = (uniform * 2**DRAW_BITS).astype(np.int64)

        side = side_of(self.size)
        images = np.zeros((len(draws), side, side), np.uint8)
        mazes_at_once = max(1, _WALKS_AT_ONCE // self.depth)
        for first in range(0, len(draws), mazes_at_once):
            rows = slice(first, first + mazes_at_once)
            paint(images[rows], self._lay(bank, draws[rows]))

        start, length, symmetry = choose_walks(bank, draws[:, -1:])  # the solutions
        along = np.minimum(np.arange(length.max()), length - 1)  # a shorter path repeats its exit
        marks = bank.symmetries[symmetry, bank.marks[start + along]]
        paths = bank.pixels.take(marks, axis=0)
        return MazeSet(images, paths, length[:, 0])

    def _lay(self, bank: WalkBank, draws: np.ndarray) -> np.ndarray:
        """(n, size, size): the low byte of the mark that the last walk through each cell left there.

        All the walks are joined end to end, so `repeat(length)` turns a value for each walk into one for each mark.
        No index wraps: that mode of `take` is only the quickest.
        """
        n, depth = draws.shape
        start, length, symmetry = choose_walks(bank, draws.ravel())

        end_when_joined = length.cumsum()
        shift_to_bank = start + length - end_when_joined
        index_in_bank = shift_to_bank.repeat(length) + np.arange(end_when_joined[-1])
        marks = bank.marks.take(index_in_bank, mode="wrap")

        symmetry_row = symmetry * bank.symmetries.shape[1]
        marks = bank.symmetries.take(symmetry_row.repeat(length) + marks, mode="wrap")

        cells_per_maze = self.size**2
        maze_of_walk = np.arange(draws.size) // depth
        first_cell_of_maze = maze_of_walk * cells_per_maze
        cell_of_mark = first_cell_of_maze.repeat(length) + (marks >> OPENING_BITS)
        cells = np.zeros(n * cells_per_maze, marks.dtype)
        cells[cell_of_mark] = marks  # in order, so later walks cover earlier ones
        return cells.astype(np.uint8).reshape(n, self.size, self.size)


def choose_walks(bank: WalkBank, draws: Array) -> tuple[Array, Array, Array]:
    """Start, length and symmetry of a walk: its (entrance, exit) uniform, then uniform among that pair's."""
    pair_draw = draws >> (_WALK_BITS + _SYMMETRY_BITS)
    walk_draw = (draws >> _SYMMETRY_BITS) & ((1 << _WALK_BITS) - 1)
    symmetry = draws & ((1 << _SYMMETRY_BITS) - 1)

    pair = pair_draw % len(bank.pair_start)
    walk = bank.pair_start[pair] + walk_draw % bank.pair_count[pair]
    return bank.walk_start[walk], bank.walk_length[walk], symmetry


def paint(images: Array, marks: Array) -> None:
    """Draw cells' marks on blank images. A passage is open if both its cells are open towards it."""
    images[:, ::2, ::2] = OPEN

    # A shift brings one opening to the lowest bit.
    left_opens_east = marks[:, :, :-1] >> EAST
    right_opens_west = marks[:, :, 1:] >> WEST
    images[:, ::2, 1::2] = left_opens_east & right_opens_west & 1

    upper_opens_south = marks[:, :-1] >> SOUTH
    lower_opens_north = marks[:, 1:] >> NORTH
    images[:, 1::2, ::2] = upper_opens_south & lower_opens_north & 1


def generate_mazes(
    n: int,
    seed: int | np.random.Generator | None = None,
    *,
    size: int = PAPER_SIZE,
    layers: int | None = None,
    turn_probability: float = TURN_PROBABILITY,
) -> MazeSet:
    """n mazes of `size` × `size` cells. With one seed, a longer set starts with the shorter one."""
    generator = MazeGenerator(size, layers, turn_probability)
    maze_pixels = side_of(generator.size) ** 2 + _BYTES_PER_LAYER * generator.depth
    check_integer("the number of mazes", n, 1, MAX_PIXELS // maze_pixels)
    try:
        rng = np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise UserError(f"a seed must be a whole number of at least 0, or a NumPy Generator, not {seed!r}") from None
    return generator.sample(n, rng)
