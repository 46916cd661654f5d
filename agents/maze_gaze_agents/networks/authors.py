"""The weights that Li et al. released, from the li2022 data set."""

import pickle

import torch
from torch import Tensor

from maze_gaze_agents.networks.agent import NetworkAgent
from maze_gaze_agents.networks.paper import PaperNetwork
from maze_gaze_env.datasets import li2022
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.fovea import FOVEAS

# For each of their two files, our name for each of its layers.
_LAYERS = {
    "memcnn": {"conv1": "memory.0", "conv2": "memory.2", "conv3": "memory.4"},
    "saccadecnn": {
        "conv1": "saccade.0",
        "conv2": "saccade.2",
        "conv3": "saccade.4",
        "fc1": "saccade.7",
        "eye_pos_fc1": "gaze.0",
        "eye_pos_fc2": "gaze.2",
        "eye_pos_fc3": "gaze.4",
        "ball_pos_fc1": "ball.0",
        "ball_pos_fc2": "ball.2",
        "ball_pos_fc3": "ball.4",
    },
}


def authors_agent(objective: str) -> NetworkAgent:
    network = PaperNetwork(FOVEAS["released"])
    try:
        network.load_state_dict(_weights(objective))
    except pickle.UnpicklingError, RuntimeError, KeyError, EOFError:
        raise UserError(f"{li2022.home()} does not hold plain weights for {objective}: add it again") from None
    return NetworkAgent(network, simulates_ball=objective != "exit")


def _weights(objective: str) -> dict[str, Tensor]:
    weights = {}
    for part, our_names in _LAYERS.items():
        theirs = torch.load(li2022.file(f"{part}-{objective}.pt"), weights_only=True, map_location="cpu")
        for key, tensor in theirs.items():
            layer, _, kind = key.partition(".")
            weights[f"{our_names[layer]}.{kind}"] = tensor
    return weights
