"""What a frozen backbone makes of people's trials, worked out once before a fit."""

import numpy as np
import torch

from maze_gaze_agents.observers.controls import Center
from maze_gaze_agents.people.backbone import Backbone
from maze_gaze_agents.people.landmarks import Landmarks
from maze_gaze_env import Fovea
from maze_gaze_env.datasets.humans import MazeTrial
from maze_gaze_train.rollout import Step, replay


def landmarks_along(backbone: Backbone, maze_trials: list[MazeTrial], fovea: Fovea, seed: int) -> list[Landmarks]:
    """For each trial, the landmarks at every fixation."""
    shapes: list[torch.Size] = []

    @torch.no_grad()
    def read(step: Step, _: np.ndarray) -> np.ndarray:
        """A replay gathers one array, so the parts are packed side by side."""
        is_first_step = not step.obs["time"].any()
        if is_first_step:
            backbone.reset(len(step.proposal))
        landmarks = backbone(step.obs)
        shapes[:] = [part.shape[1:] for part in landmarks]
        return torch.cat([part.flatten(1) for part in landmarks], 1).numpy()

    def unpacked(rows: np.ndarray) -> Landmarks:
        parts = torch.tensor(rows).split([shape.numel() for shape in shapes], 1)
        return Landmarks(*(part.reshape(len(rows), *shape) for part, shape in zip(parts, shapes, strict=True)))

    return [unpacked(rows) for rows in replay(Center(), maze_trials, fovea, read, seed, with_the_last=True)]
