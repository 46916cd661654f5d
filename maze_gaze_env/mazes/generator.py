"""The layered maze generator: walks are laid one over another, and the last is the solution."""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from types import ModuleType
from typing import Annotated, Any, ClassVar

import numpy as np

from maze_gaze_env.mazes.maze import MAX_SIZE, PAPER_SIZE, MazeSet, side_of
from maze_gaze_env.mazes.walking import TURN_PROBABILITY
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import Validated, between, check_integer

MIN_SIZE = 8
MAX_PIXELS = 4_000_000_000
_BYTES_PER_LAYER = 8  # its draw. These count as pixels towards that limit
_PAPER_LAYERS = 50

Layers = Annotated[int, between(1, 10_000)]
Probability = Annotated[float, between(0, 1)]


@dataclass(frozen=True)
class MazeGenerator(Validated):
    """Turns random draws, one for each layer of each maze, into mazes."""

    STRICT: ClassVar[bool] = False

    size: Annotated[int, between(MIN_SIZE, MAX_SIZE)] = PAPER_SIZE
    layers: Layers | None = None
    turn_probability: Probability = TURN_PROBABILITY

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "MazeGenerator":
        """From those settings of `gym.make` that shape mazes."""
        return cls(**{field.name: settings[field.name] for field in fields(cls) if field.name in settings})

    @cached_property
    def depth(self) -> int:
        """The walks in a maze. By default 50 at size 20, and in proportion at other sizes."""
        if self.layers is None:
            return _PAPER_LAYERS * self.size // PAPER_SIZE
        return self.layers

    def sample(self, n: int, rng: np.random.Generator) -> MazeSet:
        return self._compose(rng.random((n, self.depth)))

    def sample_each(self, rngs: Sequence[np.random.Generator]) -> MazeSet:
        """One maze from each random generator."""
        depth = self.depth
        return self._compose(np.array([rng.random(depth) for rng in rngs]))

    def _compose(self, uniform: np.ndarray) -> MazeSet:
        """From numbers (n, depth) between 0 and 1."""
        return _laying().compose(uniform, self.size, self.turn_probability)


@cache
def _laying() -> ModuleType:
    """It imports numba, which is slow, and many who use mazes make none."""
    return importlib.import_module("maze_gaze_env.mazes.laying")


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
