"""The network of Li et al. (2022)."""

import pickle

import torch
from torch import Tensor, nn

from maze_gaze_agents.networks.base import GazeNetwork, Glimpse, NetworkAgent, Output
from maze_gaze_agents.networks.tying import tied_twin
from maze_gaze_env import Fovea
from maze_gaze_env.datasets import li2022
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.fovea import FOVEAS

MEMORY = 8


class PaperNetwork(GazeNetwork):
    """A memory CNN, and a saccade CNN whose two heads give the next gaze and the ball, in pixels."""

    name = "paper"
    suits_bfloat16 = True
    can_be_tied = True

    def __init__(self, fovea: Fovea, size: int = 20) -> None:
        super().__init__(fovea, size)
        places = ((self.field.side - 7) // 8) ** 2
        self.memory = nn.Sequential(
            *(nn.Conv2d(MEMORY + 2, 8, 3, padding=1), nn.ReLU(True)),
            *(nn.Conv2d(8, 8, 3, padding=1), nn.ReLU(True)),
            nn.Conv2d(8, MEMORY, 3, padding=1),
        )
        self.saccade = nn.Sequential(
            *(nn.Conv2d(MEMORY + 2, 32, 3, stride=2), nn.ReLU(True)),
            *(nn.Conv2d(32, 32, 3, stride=2), nn.ReLU(True)),
            *(nn.Conv2d(32, 64, 3, stride=2), nn.ReLU(True)),
            *(nn.Flatten(), nn.Linear(64 * places, 64), nn.ReLU(True)),
        )
        self.gaze, self.ball = _head(), _head()

    def forward(self, glimpse: Glimpse, memory: Tensor | None = None) -> Output:
        seen, m = glimpse.seen, glimpse.m.detach()
        if (size := (seen.shape[-1] + 1) // 2) != self.field.size:
            raise UserError(f"this network is for mazes of {self.field.size} cells a side, not {size}")
        memory = seen.expand(-1, MEMORY, -1, -1) if memory is None else self.memory(_stack(seen, memory, m))
        features = self.saccade(_stack(seen, memory, m))
        with torch.autocast(seen.device.type, enabled=False):  # bfloat16 is too coarse for a position
            return Output(self.gaze(features.float()), self.ball(features.float()), memory, features)

    def tied(self, trained: bool) -> nn.Module:
        twin = tied_twin(self, trained)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        return twin


def authors_agent(objective: str) -> NetworkAgent:
    """The weights that Li et al. released, from the li2022 data set."""
    network = PaperNetwork(FOVEAS["released"])
    theirs = {f"mem.conv{i + 1}": f"memory.{2 * i}" for i in range(3)} | {"saccade.fc1": "saccade.7"}
    for layer, ours in [("conv", "saccade"), ("eye_pos_fc", "gaze"), ("ball_pos_fc", "ball")]:
        theirs |= {f"saccade.{layer}{i + 1}": f"{ours}.{2 * i}" for i in range(3)}
    files = {part: li2022.file(f"{part}cnn-{objective}.pt") for part in ("mem", "saccade")}
    try:
        weights = {
            f"{theirs[f'{part}.{layer}']}.{kind}": value
            for part, file in files.items()
            for key, value in torch.load(file, weights_only=True, map_location="cpu").items()
            for layer, kind in [key.split(".")]
        }
        network.load_state_dict(weights)
    except (pickle.UnpicklingError, RuntimeError, KeyError, EOFError):
        raise UserError(f"{li2022.home()} does not hold plain weights for {objective}: add it again") from None
    return NetworkAgent(network, simulates_ball=objective != "exit")


def _head() -> nn.Sequential:
    return nn.Sequential(nn.Linear(64, 16), nn.ReLU(), nn.Linear(16, 16), nn.ReLU(), nn.Linear(16, 2))


def _stack(*maps: Tensor) -> Tensor:
    """Join along channels, laid out channels-last: convolutions this narrow run much faster so."""
    return torch.cat([x.permute(0, 2, 3, 1) for x in maps], 3).permute(0, 3, 1, 2)
