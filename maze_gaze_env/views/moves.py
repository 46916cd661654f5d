"""Saccades as moves from cell to cell."""

from typing import Any

import numpy as np
from gymnasium import Space, spaces
from gymnasium.error import ResetNeeded

from maze_gaze_env.mazes.lattice import MAX_SIZE
from maze_gaze_env.support.arrays import Observation, as_array
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_integer
from maze_gaze_env.task.field import CELLS_PER_STEP, Field
from maze_gaze_env.task.settings import Settings
from maze_gaze_env.views import kernels
from maze_gaze_env.views.base import View


def diamond(radius: int) -> np.ndarray:
    """(k, 2): each (x, y) that is at most `radius` steps along the axes from 0, by x and then by y."""
    offsets = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1).T
    return offsets[abs(offsets).sum(1) <= radius]


class DiscreteMoves(View):
    """An action is the number of one of `moves`: to a cell up to `reach` steps away, or to stay."""

    def __init__(
        self, observation_space: Space, action_space: Space, settings: Settings, reach: int = CELLS_PER_STEP
    ) -> None:
        super().__init__(observation_space, action_space, settings)
        check_integer("reach", reach, 1, MAX_SIZE)
        if action_space != spaces.Box(-1, 1, (2,)) or settings.relative_actions:
            raise UserError(f'{type(self).__name__} needs the plain actions: absolute ones, under objective="exit"')
        self.reach = reach
        self.moves = diamond(reach)
        self.action_space = spaces.Discrete(len(self.moves))
        self._batch_shape: tuple[int, ...] = ()

    def observe(self, obs: Observation) -> Any:
        if obs["image"].shape != self._batch_shape:
            self._batch_shape = obs["image"].shape
            self._make_room(len(obs["image"]), Field.of(obs["image"]))
        kernels.find_cells(obs["gaze"], self._center, self._radius, self._cells)
        return obs

    def act(self, actions: Any) -> np.ndarray:
        if not self._batch_shape:
            raise ResetNeeded("no episode has begun: call reset() first")
        moves = self._moves_of(as_array("an action", actions))
        found = np.empty(moves.shape, np.float32)
        kernels.aim(moves, self._cells, self._axes, self._center, self._radius, found)
        return found

    def _make_room(self, n: int, field: Field) -> None:
        """For what it keeps of n episodes."""
        self._center = field.center
        self._radius = field.radius
        self._cells = np.zeros((n, 2), np.int64)  # the nearest to each gaze
        self._axes = np.tile(np.eye(2, dtype=np.int64), (n, 1, 1))  # (n, a move's two axes, xy)

    def _moves_of(self, actions: np.ndarray) -> np.ndarray:
        """(n, 2) cells."""
        if actions.dtype.kind in "iu" and actions.shape == (len(self._cells),):
            numbers = actions.tolist()  # Python finds the ends of a short list sooner than NumPy
            if min(numbers) >= 0 and max(numbers) < len(self.moves):
                return self.moves.take(actions, axis=0)
        raise UserError(f"an action must be a whole number from 0 to {len(self.moves) - 1}, for each episode")
