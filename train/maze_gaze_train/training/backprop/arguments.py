"""The arguments of a user's own network, as settings."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from maze_gaze_env.support.errors import UserError

if TYPE_CHECKING:
    from maze_gaze_agents.networks.making import Argument

OUR_NETWORKS = ("paper", "tracer")  # named here too, so that `--help` need not import torch

Arguments = tuple[tuple[str, Any], ...]  # as pairs, since a recipe is hashed


def own_arguments(network: str, taken: Collection[str]) -> dict[str, Argument]:
    """This imports `network`, so the name must come from the user. `taken` are the trainer's own settings."""
    if network in OUR_NETWORKS:
        return {}
    from maze_gaze_agents.networks.making import arguments_of, network_class

    arguments = arguments_of(network_class(network))
    for name in arguments:
        if name in taken:
            raise UserError(f"{network}'s argument {name} has the name of a setting of the trainer: rename it")
    return arguments


def checked_values(network: str, values: Mapping[str, Any]) -> Arguments:
    if not values:
        return ()
    from maze_gaze_agents.networks.making import checked_arguments, network_class

    return as_pairs(checked_arguments(network_class(network), values))


def as_pairs(values: Mapping[str, Any]) -> Arguments:
    return tuple((name, tuple(value) if isinstance(value, list) else value) for name, value in values.items())
