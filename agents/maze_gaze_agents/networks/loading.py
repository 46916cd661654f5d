"""A trained network from its run folder. The folder never chooses what code runs."""

from collections.abc import Sequence
from pathlib import Path

from maze_gaze_agents.core.cards import NetworkCard
from maze_gaze_agents.core.own_code import Given, without_module
from maze_gaze_agents.core.storage import load_weights
from maze_gaze_agents.networks.agent import NetworkAgent
from maze_gaze_agents.networks.base import GazeNetwork
from maze_gaze_agents.networks.making import NETWORKS, make_network, network_class
from maze_gaze_env.support.errors import UserError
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
    """A class keeps its name, but may have moved to another module."""
    if card.network in NETWORKS:
        return NETWORKS[card.network]
    wanted = without_module(card.network)
    given = {Given.of(found): found for found in map(network_class, networks)}
    if card.network in given:
        return given[Given(card.network)]
    namesakes = [found for name, found in given.items() if without_module(name) == wanted]
    if len(namesakes) == 1:
        return namesakes[0]

    if not wanted.isidentifier():
        raise UserError(f"{folder} holds an unknown network, {card.network!r}")
    instead = f", not {' or '.join(given)}" if given else ", and loading a run never imports code"
    raise UserError(
        f"{folder} holds a network of the class {card.network!r}{instead}. Name the class yourself: "
        f"--network YOUR_MODULE:{wanted}, or in Python network={wanted}"
    )
