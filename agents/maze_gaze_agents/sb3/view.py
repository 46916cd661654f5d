"""How our baselines see and act: from the gaze's cell, facing the way that the last saccade went."""

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import Tensor, nn

from maze_gaze_agents.core.agent import Observation
from maze_gaze_agents.differentiable.fovea import FoveaLayer
from maze_gaze_env import Field, Fovea
from maze_gaze_env.mazes.maze import HEADINGS
from maze_gaze_env.task.field import CELLS_PER_STEP

REACH = CELLS_PER_STEP  # of a move, counted along the axes


def _diamond(radius: int) -> np.ndarray:
    offsets = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1).T
    return offsets[abs(offsets).sum(1) <= radius]


MOVES = _diamond(REACH)  # in cells
_PASSAGES = np.array([offset for offset in _diamond(2 * REACH + 3) if offset.sum() % 2])  # in pixels
_MARGIN = 2 * REACH + 3
_OTHERS = 4 + 2 + 1  # room to each border, the last saccade, and whether the episode has just begun


class GazeCentered(VecEnvWrapper):
    """Uses observations alone, so it serves in training and in scoring alike.

    An observation is the summed evidence on the passages round the gaze, then the last saccade and the room to
    each border. An action is a move to a nearby cell: one of `MOVES`, or two numbers that are rounded to one.
    Both are turned and mirrored so that the last saccade points right, or right and down.
    """

    def __init__(self, venv: VecEnv, fovea: Fovea, discrete: bool) -> None:
        actions: spaces.Space = spaces.Discrete(len(MOVES)) if discrete else spaces.Box(-1, 1, (2,))
        super().__init__(venv, spaces.Box(-1, 1, (len(_PASSAGES) + _OTHERS,)), actions)
        self.layer, self.discrete = FoveaLayer(fovea), discrete

    def reset(self) -> np.ndarray:
        return self._view(self.venv.reset(), starting=True)  # type: ignore[arg-type]

    def step_async(self, actions: np.ndarray) -> None:
        moves = MOVES[actions] if self.discrete else np.rint(REACH * actions)
        cell = (self._cell + np.einsum("ni,nij->nj", moves, self._axes)).clip(0, self._field.size - 1)
        self.venv.step_async(self._field.to_action(2.0 * cell))

    def step_wait(self) -> VecEnvStepReturn:
        obs, rewards, dones, infos = self.venv.step_wait()
        for info in infos if dones[0] else []:
            del info["terminal_observation"]  # it is not a view, and a terminal value is 0 whatever was seen
        return self._view(obs, starting=dones[0]), rewards, dones, infos  # type: ignore[arg-type]

    def _view(self, obs: Observation, starting: bool) -> np.ndarray:
        field = self._field = Field.of(obs["image"])
        gaze = field.to_pixels(obs["gaze"])
        cell = np.rint(gaze / 2).astype(int).clip(0, field.size - 1)
        room = np.hstack([field.size - 1 - cell, cell])  # east, south, west, north
        if starting:
            self._evidence = np.zeros((len(cell), field.side + 2 * _MARGIN, field.side + 2 * _MARGIN), np.float32)
            self._cell = cell - HEADINGS[room.argmin(1) - 2]  # as if just in from the nearest border
        m = self.layer.mask(torch.tensor(gaze), field.side, field.side)
        evidence = self.layer.evidence(torch.tensor(obs["image"]), m)
        self._evidence[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN] += evidence[:, 0].numpy()

        saccade, self._cell = cell - self._cell, cell
        self._axes = _axes_along(saccade)
        x, y = (2 * cell[:, None] + _MARGIN + _PASSAGES @ self._axes).transpose(2, 0, 1)
        sides = (np.concatenate([self._axes, -self._axes], 1) @ HEADINGS.T).argmax(2)
        parts = [
            np.tanh(self._evidence[np.arange(len(cell))[:, None], y, x] / 4),
            np.take_along_axis(room, sides, 1) / (REACH + 1),
            np.einsum("nij,nj->ni", self._axes, saccade) / REACH,
            np.full((len(cell), 1), starting),
        ]
        return np.hstack(parts).clip(-1, 1).astype(np.float32)


def _axes_along(saccade: np.ndarray) -> np.ndarray:
    """(n, the view's two axes, xy): the turn or mirror under which each saccade points right, or right and down."""
    axes = np.eye(2, dtype=int) * np.where(saccade < 0, -1, 1)[:, :, None]
    steep = abs(saccade[:, 1]) > abs(saccade[:, 0])
    return np.where(steep[:, None, None], axes[:, ::-1], axes)


class CorridorFeatures(BaseFeaturesExtractor):
    """Reads a `GazeCentered` view. Its few counts of cells become one-hot, since one cell changes the answer."""

    def __init__(self, observation_space: spaces.Box, width: int = 256) -> None:
        super().__init__(observation_space, width)
        self.mix = nn.Sequential(nn.Linear(len(_PASSAGES) + _OTHERS * (REACH + 2), width), nn.ReLU())

    def forward(self, view: Tensor) -> Tensor:
        passages, others = view.split([len(_PASSAGES), _OTHERS], 1)
        counts = nn.functional.one_hot((others * (REACH + 1)).round().long().clamp(min=0), REACH + 2)
        return self.mix(torch.cat([passages, counts.flatten(1)], 1))
