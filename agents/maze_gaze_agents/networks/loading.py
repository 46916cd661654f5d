"""A trained network from its run folder. The folder never chooses what code runs."""

from collections.abc import Sequence
from pathlib import Path

from maze_gaze_agents.core.cards import NetworkCard
from maze_gaze_agents.core.own_code import name_given_for
from maze_gaze_agents.core.storage import load_weights
from maze_gaze_agents.networks.agent import NetworkAgent
from maze_gaze_agents.networks.base import GazeNetwork
from maze_gaze_agents.networks.making import NETWORKS, make_network, network_class
from maze_gaze_env.task.fovea import as_fovea


def load(card: NetworkCard, folder: Path, networks: Sequence[str] = ()) -> NetworkAgent:
    """`networks` are the user's own, as she has named them."""
    own_class = _class_of(card, folder, networks)
    network = make_network(own_class, as_fovea(card.fovea), card.size, card.ball, card.arguments)
    load_weights(folder, network)

    agent = NetworkAgent(network, simulates_ball=card.simulates_ball)
    if not network.fits_any_size:
        agent.task = {"size": card.size}
    return agent


def _class_of(card: NetworkCard, folder: Path, networks: Sequence[str]) -> type[GazeNetwork]:
    if card.network in NETWORKS:
        return NETWORKS[card.network]
    return network_class(name_given_for(card.network, networks, folder, "network"))
