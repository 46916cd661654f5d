"""How episodes start: on the mazes and gazes that the options of `reset` give, or else on new mazes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from maze_gaze_env.mazes import Maze, MazeSet
from maze_gaze_env.support.arrays import as_array
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice
from maze_gaze_env.task.field import Field
from maze_gaze_env.task.settings import Settings

Generators = Sequence[np.random.Generator]  # one for each episode of the batch


class Start(NamedTuple):
    mazes: MazeSet  # one for each episode that starts
    gazes: dict[int, np.ndarray]  # by row of the batch, where one was given


class Starter:
    """Chooses the starts for a batch of n episodes."""

    def __init__(self, n: int, settings: Settings) -> None:
        self.n = n
        self.source = settings.source
        self.field = Field(settings.size)

    def choose(self, rows: np.ndarray, rngs: Generators, options: Mapping[str, Any] | None) -> Start:
        """For the episodes in `rows`. Options give a `maze` or first `gaze` for all n, or one or None for each."""
        if options is None:
            return Start(self._drawn_mazes(rows, rngs), {})
        check_options(options)
        for name in options:
            check_choice("reset option", name, ["maze", "gaze"])
        gazes = self._given_gazes(options.get("gaze"))  # first, so that a bad one is refused before any draw
        mazes = self._mazes(rows, rngs, options.get("maze"))
        return Start(mazes, gazes)

    def _drawn_mazes(self, rows: np.ndarray, rngs: Generators) -> MazeSet:
        own_rngs = [rngs[row] for row in rows.tolist()]
        if isinstance(self.source, MazeSet):
            picks = [rng.integers(len(self.source)) for rng in own_rngs]
            return self.source[np.array(picks)]
        return self.source.sample_each(own_rngs)

    def _mazes(self, rows: np.ndarray, rngs: Generators, given: Any) -> MazeSet:
        if given is None:
            return self._drawn_mazes(rows, rngs)
        if isinstance(given, Mapping) and given.keys() == {"image", "path"}:  # as a Minari data set stores one
            given = Maze(**given)
        if isinstance(given, Maze):
            always_the_first = np.zeros(len(rows), int)
            return self._of_the_right_size([given])[always_the_first]
        if not isinstance(given, Sequence | np.ndarray) or isinstance(given, str):
            raise UserError(f"the option maze takes a Maze, or one for each environment, not {given!r}")
        if len(given) != self.n:
            raise UserError(f"got {len(given)} mazes for {self.n} environments")
        if isinstance(given, MazeSet):
            return self._of_the_right_size(given)[rows]

        mazes = []
        for row in rows.tolist():
            maze = given[row]
            if maze is None:
                maze = self._drawn_mazes(np.array([row]), rngs)[0]
            mazes.append(maze)
        return self._of_the_right_size(mazes)

    def _of_the_right_size(self, given: Sequence[Maze]) -> MazeSet:
        mazes = MazeSet.of(given)
        if mazes.size != self.field.size:
            raise UserError(
                f"the maze has {mazes.size} cells a side and the environment {self.field.size}: "
                f"make the environment with size={mazes.size}, or with mazes=[...]"
            )
        return mazes

    def _given_gazes(self, given: Any) -> dict[int, np.ndarray]:
        if given is None:
            return {}
        rows = list(range(self.n))
        if self._is_a_list_of_gazes(given):
            rows = [row for row in rows if given[row] is not None]
            given = [given[row] for row in rows]
        gazes = as_array("the first gaze", given, np.float32)
        if gazes.shape not in [(2,), (len(rows), 2)] or not np.isfinite(gazes).all():
            raise UserError(f"the first gaze must be a finite (x, y) in pixels, not {gazes.tolist()}")
        gazes = np.broadcast_to(self.field.clip(gazes), (len(rows), 2))
        return dict(zip(rows, gazes, strict=True))

    def _is_a_list_of_gazes(self, given: Any) -> bool:
        """Its length does not tell: in a batch of two, one (x, y) has an item for each episode too."""
        if not isinstance(given, list | tuple) or len(given) != self.n:
            return False
        return any(as_array("the first gaze", item).ndim > 0 for item in given)


def check_options(options: object) -> None:
    if not isinstance(options, Mapping):
        raise UserError(f'options must be a mapping, as in {{"maze": maze}}, not {options!r}')
