"""The layered maze generator: walks are laid one over another, and the last is the solution."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from maze_gaze_env.mazes.maze import MAX_SIZE, MazeSet
from maze_gaze_env.mazes.walks import EAST, NORTH, SOUTH, TURN_PROBABILITY, WEST, WalkBank, walk_bank
from maze_gaze_env.support.arrays import Array
from maze_gaze_env.support.validation import check_integer, check_number

MIN_SIZE = 8
MAX_PIXELS = 4_000_000_000
DRAW_BITS = 53
_WALKS_AT_ONCE = 3000  # keeps the working arrays in the processor's cache


@dataclass(frozen=True)
class MazeGenerator:
    """Turns random draws, one for each layer of each maze, into mazes."""

    size: int = 20
    layers: int | None = None  # by default 50 at size 20, and in proportion at other sizes
    turn_probability: float = TURN_PROBABILITY

    def __post_init__(self) -> None:
        check_integer("size", self.size, MIN_SIZE, MAX_SIZE)
        check_integer("layers", self.depth, 1, 10_000)
        check_number("turn_probability", self.turn_probability, 0, 1)

    @property
    def depth(self) -> int:
        return 5 * self.size // 2 if self.layers is None else self.layers

    @property
    def bank(self) -> WalkBank:
        return walk_bank(self.size, self.turn_probability)

    def sample(self, n: int, rng: np.random.Generator) -> MazeSet:
        return self._compose(rng.random((n, self.depth)))

    def sample_each(self, rngs: Sequence[np.random.Generator]) -> MazeSet:
        """One maze from each random generator."""
        return self._compose(np.array([rng.random(self.depth) for rng in rngs]))

    def _compose(self, uniform: np.ndarray) -> MazeSet:
        draws = (uniform * 2**DRAW_BITS).astype(np.int64)
        bank, n, side = self.bank, len(draws), 2 * self.size - 1
        images = np.zeros((n, side, side), np.uint8)
        chunk = max(1, _WALKS_AT_ONCE // self.depth)
        for i in range(0, n, chunk):
            paint(images[i : i + chunk], self._lay(bank, draws[i : i + chunk]))
        start, length, symmetry = choose_walks(bank, draws[:, -1:])
        along = np.minimum(np.arange(length.max()), length - 1)
        marks = bank.symmetries[symmetry, bank.marks[start + along]]
        return MazeSet(images, bank.pixels.take(marks, axis=0), length[:, 0])

    def _lay(self, bank: WalkBank, draws: np.ndarray) -> np.ndarray:
        """(n, size, size): the mark that the last walk through each cell left there."""
        start, length, symmetry = choose_walks(bank, draws.ravel())
        end = length.cumsum()
        marks = bank.marks.take((start + length - end).repeat(length) + np.arange(end[-1]), mode="wrap")
        marks = bank.symmetries.take((symmetry * bank.symmetries.shape[1]).repeat(length) + marks, mode="wrap")
        cells = np.zeros(len(draws) * self.size**2, marks.dtype)
        places = (np.arange(draws.size) // self.depth * self.size**2).repeat(length) + (marks >> 4)
        cells[places] = marks  # in order, so later walks cover earlier ones
        return cells.astype(np.uint8).reshape(-1, self.size, self.size)


def choose_walks(bank: WalkBank, draws: Array) -> tuple[Array, Array, Array]:
    """Start, length and symmetry of a walk: its (entrance, exit) uniform, then uniform among that pair's."""
    # A draw's 53 bits are 25 for the pair, 25 for the walk and 3 for the symmetry.
    pair_bits, walk_bits, symmetry = draws >> 28, (draws >> 3) & (2**25 - 1), draws & 7
    pair = pair_bits % len(bank.pair_start)
    walk = bank.pair_start[pair] + walk_bits % bank.pair_count[pair]
    return bank.walk_start[walk], bank.walk_length[walk], symmetry


def paint(images: Array, marks: Array) -> None:
    """Draw cells' marks on blank images. A passage is open if both its cells are open towards it."""
    images[:, ::2, ::2] = 1
    images[:, ::2, 1::2] = (marks[:, :, :-1] >> EAST) & (marks[:, :, 1:] >> WEST) & 1
    images[:, 1::2, ::2] = (marks[:, :-1] >> SOUTH) & (marks[:, 1:] >> NORTH) & 1


def generate_mazes(
    n: int,
    seed: int | np.random.Generator | None = None,
    *,
    size: int = 20,
    layers: int | None = None,
    turn_probability: float = TURN_PROBABILITY,
) -> MazeSet:
    """n mazes of `size` × `size` cells. With one seed, a longer set starts with the shorter one."""
    generator = MazeGenerator(size, layers, turn_probability)
    check_integer("the number of mazes", n, 1, MAX_PIXELS // ((2 * size - 1) ** 2 + 16 * generator.depth))
    return generator.sample(n, np.random.default_rng(seed))
