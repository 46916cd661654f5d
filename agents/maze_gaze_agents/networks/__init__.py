"""Recurrent networks that are trained by backprop through the fovea."""

from pathlib import Path

from maze_gaze_agents.core.cards import NetworkCard
from maze_gaze_agents.core.storage import load_weights
from maze_gaze_agents.networks.base import GazeNetwork, Glimpse, NetworkAgent, Output
from maze_gaze_agents.networks.paper import PaperNetwork
from maze_gaze_agents.networks.tracer import Tracer
from maze_gaze_env.support.validation import check_choice
from maze_gaze_env.task.fovea import as_fovea

NETWORKS: dict[str, type[GazeNetwork]] = {network.name: network for network in (PaperNetwork, Tracer)}

__all__ = ["NETWORKS", "GazeNetwork", "Glimpse", "NetworkAgent", "Output", "PaperNetwork", "Tracer", "network_class"]


def network_class(name: str) -> type[GazeNetwork]:
    check_choice("network", name, NETWORKS)
    return NETWORKS[name]


def load(card: NetworkCard, folder: Path) -> NetworkAgent:
    network = network_class(card.network)(as_fovea(card.fovea), card.size)
    load_weights(folder, network)
    return NetworkAgent(network, simulates_ball=card.objective != "exit")
