"""How our baselines see and act: the gaze-centred view, on a `VecEnv`."""

from typing import cast

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import Tensor, nn

from maze_gaze_agents.core.agent import Observation
from maze_gaze_env import Fovea
from maze_gaze_env.task.field import CELLS_PER_STEP
from maze_gaze_env.task.settings import Settings
from maze_gaze_env.views import gaze_centered
from maze_gaze_env.views.gaze_centered import OTHERS

REACH = CELLS_PER_STEP  # of a move, counted along the axes


class GazeCentered(VecEnvWrapper):
    """It uses observations alone, so it serves in training and in scoring alike."""

    def __init__(self, venv: VecEnv, fovea: Fovea, discrete: bool) -> None:
        self.view = gaze_centered.GazeCentered(
            venv.observation_space, venv.action_space, Settings(fovea), REACH, discrete
        )
        super().__init__(venv, self.view.observation_space, self.view.action_space)

    def reset(self) -> np.ndarray:
        return self.view.observe(cast(Observation, self.venv.reset()))

    def step_async(self, actions: np.ndarray) -> None:
        self.venv.step_async(self.view.act(actions))

    def step_wait(self) -> VecEnvStepReturn:
        obs, rewards, dones, infos = self.venv.step_wait()
        for row in np.flatnonzero(dones).tolist():
            del infos[row]["terminal_observation"]  # it is not a view, and a terminal value is 0 whatever was seen
        return self.view.observe(cast(Observation, obs)), rewards, dones, infos


class CorridorFeatures(BaseFeaturesExtractor):
    """Reads a `GazeCentered` view. Its few counts of cells become one-hot, since one cell changes the answer."""

    def __init__(self, observation_space: spaces.Box, width: int = 256) -> None:
        super().__init__(observation_space, width)
        self.passages = observation_space.shape[0] - OTHERS
        self.mix = nn.Sequential(nn.Linear(self.passages + OTHERS * (REACH + 2), width), nn.ReLU())

    def forward(self, view: Tensor) -> Tensor:
        passages, others = view.split([self.passages, OTHERS], 1)
        counts = (others * (REACH + 1)).round().long().clamp(min=0)
        one_hot = nn.functional.one_hot(counts, REACH + 2)
        return self.mix(torch.cat([passages, one_hot.flatten(1)], 1))
