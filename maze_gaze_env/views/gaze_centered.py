"""See and act from the gaze's cell, facing the way that the last saccade went."""

import numpy as np
from gymnasium import Space, spaces

from maze_gaze_env.support.arrays import Observation
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.field import CELLS_PER_STEP, PIXELS_PER_CELL, Field
from maze_gaze_env.task.settings import Settings
from maze_gaze_env.views import kernels
from maze_gaze_env.views.moves import DiscreteMoves, diamond

OTHERS = 4 + 2 + 1  # after the passages: room to each border, the last saccade, and whether the episode has just begun

_BEYOND_REACH = 3  # pixels that are seen


class GazeCentered(DiscreteMoves):
    """An observation is the evidence on the passages round the gaze, summed over glimpses, and then `OTHERS`.

    An action is one of `moves`, or if not `discrete` two numbers that are rounded to a move of up to `reach` cells
    on each axis. Both are turned and mirrored so that the last saccade points right, or right and down.
    """

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        settings: Settings,
        reach: int = CELLS_PER_STEP,
        discrete: bool = True,
    ) -> None:
        super().__init__(observation_space, action_space, settings, reach)
        self.discrete = discrete
        pixels = diamond(PIXELS_PER_CELL * reach + _BEYOND_REACH)
        self.passages = pixels[pixels.sum(1) % 2 == 1]  # (k, 2) pixels from the gaze's cell, along the view's axes
        self._width = len(self.passages) + OTHERS
        self.observation_space = spaces.Box(-1, 1, (self._width,))
        if not discrete:
            self.action_space = spaces.Box(-1, 1, (2,))
        self._optics = (settings.fovea.reach, settings.fovea.noise, settings.fovea.clear_center)

    def observe(self, obs: Observation) -> np.ndarray:
        super().observe(obs)
        kernels.add_evidence(
            obs["image"],
            obs["gaze"],
            obs["time"],
            self._times_before,
            self._evidence,
            self._pixel_positions,
            self._center,
            self._radius,
            *self._optics,
        )
        views = np.empty((len(self._cells), self._width), np.float32)
        kernels.face_forward(
            obs["time"],
            self._times_before,
            self._cells,
            self._cells_before,
            self._saccades,
            self._axes,
            self._evidence,
            self.passages,
            self._size,
            self.reach,
            views,
        )
        return views

    def _make_room(self, n: int, field: Field) -> None:
        super()._make_room(n, field)
        self._size = field.size
        self._pixel_positions = field.pixel_positions
        self._evidence = np.zeros((n, field.side**2), np.float32)
        self._times_before = np.zeros(n, np.float32)
        self._cells_before = np.zeros((n, 2), np.int64)
        self._saccades = np.zeros((n, 2), np.int64)

    def _moves_of(self, actions: np.ndarray) -> np.ndarray:
        if self.discrete:
            return super()._moves_of(actions)
        if actions.shape != self._cells.shape or actions.dtype.kind not in "iuf" or not np.isfinite(actions).all():
            raise UserError("an action must be two finite numbers, for each episode")
        return np.rint(self.reach * actions.clip(-1, 1)).astype(np.int64)
