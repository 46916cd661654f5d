"""How our baselines see and act: from the gaze's cell, facing the way that the last saccade went."""

from typing import cast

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
_SURE = 4  # evidence at which an input begins to saturate


class GazeCentered(VecEnvWrapper):
    """Uses observations alone, so it serves in training and in scoring alike.

    An observation is the summed evidence on the passages round the gaze, then the last saccade and the room to
    each border. An action is a move to a nearby cell: one of `MOVES`, or two numbers that are rounded to one.
    Both are turned and mirrored so that the last saccade points right, or right and down.
    """

    def __init__(self, venv: VecEnv, fovea: Fovea, discrete: bool) -> None:
        actions: spaces.Space = spaces.Discrete(len(MOVES)) if discrete else spaces.Box(-1, 1, (2,))
        super().__init__(venv, spaces.Box(-1, 1, (len(_PASSAGES) + _OTHERS,)), actions)
        self.layer = FoveaLayer(fovea)
        self.discrete = discrete

    def reset(self) -> np.ndarray:
        return self._view(cast(Observation, self.venv.reset()), starting=True)

    def step_async(self, actions: np.ndarray) -> None:
        in_the_view = MOVES[actions] if self.discrete else np.rint(REACH * actions)
        in_the_maze = np.einsum("ni,nij->nj", in_the_view, self._axes)
        cell = (self._cell + in_the_maze).clip(0, self._field.size - 1)
        self.venv.step_async(self._field.to_action(2.0 * cell))

    def step_wait(self) -> VecEnvStepReturn:
        obs, rewards, dones, infos = self.venv.step_wait()
        all_ended = bool(dones[0])
        if all_ended:
            for info in infos:
                del info["terminal_observation"]  # it is not a view, and a terminal value is 0 whatever was seen
        return self._view(cast(Observation, obs), starting=all_ended), rewards, dones, infos

    def _view(self, obs: Observation, starting: bool) -> np.ndarray:
        self._field = Field.of(obs["image"])
        size = self._field.size
        gaze = self._field.to_pixels(obs["gaze"])
        cell = np.rint(gaze / 2).astype(int).clip(0, size - 1)
        room = np.hstack([size - 1 - cell, cell])  # east, south, west, north
        if starting:
            padded_side = self._field.side + 2 * _MARGIN
            self._evidence = np.zeros((len(cell), padded_side, padded_side), np.float32)
            self._cell = cell + HEADINGS[room.argmin(1)]  # as if just in from the nearest border
        self._add_evidence(obs["image"], gaze)

        saccade = cell - self._cell
        self._cell = cell
        self._axes = _axes_along(saccade)
        x, y = (2 * cell[:, None] + _MARGIN + _PASSAGES @ self._axes).transpose(2, 0, 1)
        passages = self._evidence[np.arange(len(cell))[:, None], y, x]
        four_ways = np.concatenate([self._axes, -self._axes], axis=1)
        headings = (four_ways @ HEADINGS.T).argmax(2)
        parts = [
            np.tanh(passages / _SURE),
            np.take_along_axis(room, headings, axis=1) / (REACH + 1),
            np.einsum("nij,nj->ni", self._axes, saccade) / REACH,
            np.full((len(cell), 1), float(starting)),
        ]
        return np.hstack(parts).clip(-1, 1).astype(np.float32)

    def _add_evidence(self, seen: np.ndarray, gaze: np.ndarray) -> None:
        m = self.layer.mask(torch.tensor(gaze), self._field.side, self._field.side)
        evidence = self.layer.evidence(torch.tensor(seen), m)
        self._evidence[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN] += evidence[:, 0].numpy()


def _axes_along(saccade: np.ndarray) -> np.ndarray:
    """(n, the view's two axes, xy): the turn or mirror under which each saccade points right, or right and down."""
    mirrored = np.eye(2, dtype=int) * np.where(saccade < 0, -1, 1)[:, :, None]
    dx, dy = abs(saccade).T
    is_steep = dy > dx
    return np.where(is_steep[:, None, None], mirrored[:, ::-1], mirrored)


class CorridorFeatures(BaseFeaturesExtractor):
    """Reads a `GazeCentered` view. Its few counts of cells become one-hot, since one cell changes the answer."""

    def __init__(self, observation_space: spaces.Box, width: int = 256) -> None:
        super().__init__(observation_space, width)
        self.mix = nn.Sequential(nn.Linear(len(_PASSAGES) + _OTHERS * (REACH + 2), width), nn.ReLU())

    def forward(self, view: Tensor) -> Tensor:
        passages, others = view.split([len(_PASSAGES), _OTHERS], 1)
        counts = (others * (REACH + 1)).round().long().clamp(min=0)
        one_hot = nn.functional.one_hot(counts, REACH + 2)
        return self.mix(torch.cat([passages, one_hot.flatten(1)], 1))
