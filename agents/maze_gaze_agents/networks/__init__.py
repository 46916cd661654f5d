"""Recurrent networks that are trained by backprop through the fovea."""

from pathlib import Path
from typing import Any

from maze_gaze_agents.networks.base import GazeNetwork, Glimpse, NetworkAgent, Output
from maze_gaze_agents.networks.paper import PaperNetwork
from maze_gaze_agents.networks.tracer import Tracer
from maze_gaze_agents.storage import load_weights
from maze_gaze_env.fovea import as_fovea

NETWORKS: dict[str, type[GazeNetwork]] = {"paper": PaperNetwork, "tracer": Tracer}

__all__ = ["NETWORKS", "GazeNetwork", "Glimpse", "NetworkAgent", "Output", "PaperNetwork", "Tracer"]


def load(card: dict[str, Any], folder: Path) -> NetworkAgent:
    network = NETWORKS[card["network"]](as_fovea(card["fovea"]), card["size"])
    load_weights(folder, network)
    return NetworkAgent(network, simulates_ball=card["objective"] != "exit")
