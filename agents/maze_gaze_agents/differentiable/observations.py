"""Observations as tensors."""

import torch
from torch import Tensor

from maze_gaze_env import Field
from maze_gaze_env.support.arrays import Observation


def position(obs: Observation, key: str) -> Tensor:
    """The "gaze" or the "entrance", (n, 2) in pixels."""
    return Field.of(obs["image"]).to_pixels(torch.tensor(obs[key]))


def rows_of(obs: Observation, rows: slice) -> Observation:
    """Some of a batch's episodes."""
    return {name: batch[rows] for name, batch in obs.items()}
