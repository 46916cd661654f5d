"""The seen image alone, as a picture for a stock CNN."""

import numpy as np
from gymnasium import Space, spaces

from maze_gaze_env.mazes.lattice import side_of
from maze_gaze_env.support.arrays import Observation
from maze_gaze_env.task.settings import Settings
from maze_gaze_env.views.base import View

# The Nature CNN sees every row and column only of an image that is 36, 44, 52, ... pixels wide.
_LEAST_SIDE = 36
_CNN_STRIDE = 8
_SDS_KEPT = 3  # of the noise, below a wall and above a corridor
_WHITE = 255


class ImageOnly(View):
    """(1, side, side) in uint8, in a frame of wall."""

    def __init__(self, observation_space: Space, action_space: Space, settings: Settings) -> None:
        super().__init__(observation_space, action_space, settings)
        side = side_of(settings.size)
        framed_side = max(_LEAST_SIDE, side + (_LEAST_SIDE - side) % _CNN_STRIDE)
        frame = (framed_side - side) // 2
        self._maze = slice(frame, frame + side)
        self._shape = (1, framed_side, framed_side)
        self.observation_space = spaces.Box(0, _WHITE, self._shape, np.uint8)

        overshoot = _SDS_KEPT * settings.fovea.noise
        self._gain = _WHITE / (1 + 2 * overshoot)
        self._wall = overshoot * self._gain

    def observe(self, obs: Observation) -> np.ndarray:
        seen = obs["image"]
        pictures = np.full((len(seen), *self._shape), round(self._wall), np.uint8)
        pictures[:, :, self._maze, self._maze] = np.rint(self._wall + self._gain * seen).clip(0, _WHITE)
        return pictures
