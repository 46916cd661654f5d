"""The network of Li et al. (2022)."""

from contextlib import nullcontext

import torch
from torch import Tensor, nn

from maze_gaze_agents.networks.base import GazeNetwork, Glimpse, Output
from maze_gaze_agents.networks.tying import tied_twin
from maze_gaze_env import Fovea

MEMORY = 8


class PaperNetwork(GazeNetwork):
    """A memory CNN, and a saccade CNN whose two heads give the next gaze and the ball, in pixels."""

    suits_bfloat16 = True
    suits_threads = True
    can_be_tied = True

    def __init__(self, fovea: Fovea, size: int = 20) -> None:
        super().__init__(fovea, size)
        places = ((self.field.side - 7) // 8) ** 2  # that three convolutions of stride 2 leave
        inputs = 1 + MEMORY + 1  # the seen image, the memory and the acuity
        self.memory = nn.Sequential(
            nn.Conv2d(inputs, 8, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(8, 8, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(8, MEMORY, 3, padding=1),
        )
        self.saccade = nn.Sequential(
            nn.Conv2d(inputs, 32, 3, stride=2),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 32, 3, stride=2),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 64, 3, stride=2),
            nn.ReLU(inplace=True),
            nn.Flatten(),
            nn.Linear(64 * places, 64),
            nn.ReLU(inplace=True),
        )
        self.gaze = _head()
        self.ball = _head()

    def forward(self, glimpse: Glimpse, memory: Tensor | None = None) -> Output:
        seen = glimpse.seen
        m = glimpse.m.detach()
        if memory is None:
            memory = seen.expand(-1, MEMORY, -1, -1)
        else:
            memory = self.memory(_stack(seen, memory, m))
        features = self.saccade(_stack(seen, memory, m))
        is_bfloat16 = features.dtype == torch.bfloat16  # which is too coarse for a position
        with torch.autocast(seen.device.type, enabled=False) if is_bfloat16 else nullcontext():
            return Output(self.gaze(features.float()), self.ball(features.float()), memory, features)

    def tied(self, trained: bool) -> nn.Module:
        twin = tied_twin(self, trained)
        self.to(memory_format=torch.channels_last)
        return twin


def _head() -> nn.Sequential:
    return nn.Sequential(nn.Linear(64, 16), nn.ReLU(), nn.Linear(16, 16), nn.ReLU(), nn.Linear(16, 2))


def _stack(*maps: Tensor) -> Tensor:
    """Join along channels, laid out channels-last: convolutions this narrow run much faster so."""
    channels_last = [own.permute(0, 2, 3, 1) for own in maps]
    return torch.cat(channels_last, 3).permute(0, 3, 1, 2)
