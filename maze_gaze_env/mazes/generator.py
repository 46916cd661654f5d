"""The layered maze generator: walks are laid one over another, and the last is the solution."""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property, lru_cache
from types import ModuleType
from typing import Annotated, Any, ClassVar

import numpy as np

from maze_gaze_env.mazes.lattice import MAX_SIZE, PAPER_SIZE, side_of
from maze_gaze_env.mazes.maze import MazeSet
from maze_gaze_env.mazes.storage import benchmark_mazes, benchmark_solutions
from maze_gaze_env.mazes.walking import TURN_PROBABILITY
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import Validated, between, check_integer

MIN_SIZE = 8
MAX_PIXELS = 4_000_000_000
_BYTES_PER_DRAW = 8  # these count as pixels towards that limit
_PAPER_LAYERS = 50

_HELD_OUT_MAZES = 200
_HELD_OUT_SEED = 2**41  # beyond any run's
# The levels' sizes and turn probabilities. At others, holding solutions back would change too many seeds' mazes.
_WITH_HELD_OUT_SOLUTIONS = [(PAPER_SIZE, TURN_PROBABILITY), (32, TURN_PROBABILITY), (9, 0.5)]
_NO_SIGNATURES = np.empty(0, np.int64)

Layers = Annotated[int, between(1, 10_000)]
Alleys = Annotated[int, between(0, 1000)]
Probability = Annotated[float, between(0, 1)]


@dataclass(frozen=True)
class MazeGenerator(Validated):
    """Turns random draws, one for each layer of each maze and some for each alley, into mazes."""

    STRICT: ClassVar[bool] = False

    size: Annotated[int, between(MIN_SIZE, MAX_SIZE)] = PAPER_SIZE
    layers: Layers | None = None
    turn_probability: Probability = TURN_PROBABILITY
    alleys: Alleys = 0

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> MazeGenerator:
        """From those settings of `gym.make` that shape mazes."""
        return cls(**{field.name: settings[field.name] for field in fields(cls) if field.name in settings})

    @cached_property
    def depth(self) -> int:
        """The walks in a maze. By default 50 at size 20, and in proportion at other sizes."""
        if self.layers is None:
            return _PAPER_LAYERS * self.size // PAPER_SIZE
        return self.layers

    @cached_property
    def draws(self) -> int:
        """For each maze."""
        if self.alleys == 0:
            return self.depth
        return self.depth + self.alleys * _compiled("alleys").DRAWS_PER_ALLEY

    def sample(self, n: int, rng: np.random.Generator) -> MazeSet:
        return self._compose(rng.random((n, self.draws)), self._held_out_solutions)

    def sample_each(self, rngs: Sequence[np.random.Generator]) -> MazeSet:
        """One maze from each random generator."""
        draws = self.draws
        return self._compose(np.array([rng.random(draws) for rng in rngs]), self._held_out_solutions)

    def sample_with(self, n: int, rng: np.random.Generator, cells: Any, turns: Any) -> MazeSet:
        """Whose solutions have so many cells and turns."""
        wanted = _compiled("wanted")
        spans = wanted.as_span("cells", cells), wanted.as_span("turns", turns)
        # Sets of one seed must not share their distractors, nor a longer set choose other solutions.
        seed = [int(rng.integers(2**63)), *spans[0], *spans[1]]
        for_solutions, for_the_rest = np.random.default_rng(seed).spawn(2)
        uniform = for_the_rest.random((n, self.draws))
        bank = _compiled("walks").walk_bank(self.size, self.turn_probability)
        uniform[:, self.depth - 1] = wanted.solutions_with(bank, *spans, n, for_solutions)
        return self._compose(uniform, _NO_SIGNATURES)

    def held_out(self) -> MazeSet:
        """200 fixed mazes to score on. At a level's settings, `sample` never gives one of their solutions."""
        rng = np.random.default_rng(_HELD_OUT_SEED)
        if replace(self, alleys=0) != MazeGenerator():
            return self._compose(rng.random((_HELD_OUT_MAZES, self.draws)), _NO_SIGNATURES)
        mazes = benchmark_mazes()
        self._carve_alleys(mazes, rng.random((len(mazes), self.draws)))
        return mazes

    @cached_property
    def _held_out_solutions(self) -> np.ndarray:
        return _held_out_solutions(self.size, self.turn_probability)

    def _compose(self, uniform: np.ndarray, held_out: np.ndarray) -> MazeSet:
        """From numbers (n, draws) between 0 and 1."""
        if self.alleys == 0:
            return _compiled("laying").compose(uniform, self.size, self.turn_probability, held_out)
        for_layers = uniform[:, : self.depth].copy()
        mazes = _compiled("laying").compose(for_layers, self.size, self.turn_probability, held_out)
        self._carve_alleys(mazes, uniform)
        return mazes

    def _carve_alleys(self, mazes: MazeSet, uniform: np.ndarray) -> None:
        if self.alleys > 0:
            for_alleys = uniform[:, self.depth :].reshape(len(mazes), self.alleys, -1).copy()
            _compiled("alleys").carve(mazes.images, mazes.paths, mazes.lengths, for_alleys, self.turn_probability)


@cache
def _compiled(module: str) -> ModuleType:
    """These import numba, which is slow, and many who use mazes make none."""
    return importlib.import_module(f"maze_gaze_env.mazes.{module}")


@lru_cache(maxsize=16)
def _held_out_solutions(size: int, turn_probability: float) -> np.ndarray:
    """Their signatures."""
    if (size, turn_probability) not in _WITH_HELD_OUT_SOLUTIONS:
        return _NO_SIGNATURES
    generator = MazeGenerator(size, turn_probability=turn_probability)
    if generator == MazeGenerator():
        return _compiled("laying").signatures(benchmark_solutions())
    return _compiled("laying").signatures(maze.path for maze in generator.held_out())


def generate_mazes(
    n: int,
    seed: int | np.random.Generator | None = None,
    *,
    size: int = PAPER_SIZE,
    layers: int | None = None,
    turn_probability: float = TURN_PROBABILITY,
    alleys: int = 0,
    cells: int | tuple[int, int] | range | None = None,
    turns: int | tuple[int, int] | range | None = None,
) -> MazeSet:
    """n mazes of `size` × `size` cells. With one seed, a longer set starts with the shorter one.

    `cells` and `turns` are what each solution is to have: a number, or the least and the most.
    """
    generator = MazeGenerator(size, layers, turn_probability, alleys)
    maze_pixels = side_of(generator.size) ** 2 + _BYTES_PER_DRAW * generator.draws
    check_integer("the number of mazes", n, 1, MAX_PIXELS // maze_pixels)
    try:
        rng = np.random.default_rng(seed)
    except TypeError, ValueError:
        raise UserError(f"a seed must be a whole number of at least 0, or a NumPy Generator, not {seed!r}") from None
    if cells is None and turns is None:
        return generator.sample(n, rng)
    return generator.sample_with(n, rng, cells, turns)
