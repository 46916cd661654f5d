"""Networks by name, and the arguments that they are made with."""

import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple, get_type_hints

import numpy as np
from torch import Tensor

from maze_gaze_agents.core.own_code import code_named, names_code, signature_of
from maze_gaze_agents.networks.base import GazeNetwork
from maze_gaze_agents.networks.paper import PaperNetwork
from maze_gaze_agents.networks.tracer import Tracer
from maze_gaze_env import Fovea
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import checked
from maze_gaze_env.task.ball import Ball

NETWORKS: dict[str, type[GazeNetwork]] = {"paper": PaperNetwork, "tracer": Tracer}

_PLAIN = (bool, int, float, str, type(None))
_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class Argument(NamedTuple):
    """Of a constructor. Its default is plain data, so it can be a setting."""

    default: Any
    kind: Any


def network_class(name: str) -> type[GazeNetwork]:
    """One of ours, or "my_module:MyNetwork". The name must come from the user, and not from a file."""
    if name in NETWORKS:
        return NETWORKS[name]
    if not names_code(name):
        raise UserError(f"unknown network {name!r}: give {', '.join(NETWORKS)}, or my_module:MyNetwork")
    found = code_named(name, "network")
    if not isinstance(found, type) or not issubclass(found, GazeNetwork):
        raise UserError(f"the network {name} must be a subclass of maze_gaze_agents.GazeNetwork")
    return found


def arguments_of(network: type[GazeNetwork]) -> dict[str, Argument]:
    """Those that are its own to choose. Any whose default is not plain data always keeps it."""
    arguments = {}
    for name, (parameter, annotation) in _keywords(network).items():
        if name in _of_the_ball(Ball()):
            continue
        if parameter.default is parameter.empty:
            raise UserError(f"{network.__name__}'s argument {name} needs a default")
        if _is_plain(parameter.default):
            arguments[name] = Argument(parameter.default, _kind(parameter.default, annotation))
    return arguments


def checked_arguments(network: type[GazeNetwork], values: Mapping[str, Any]) -> dict[str, Any]:
    """Each value as the type that its argument has."""
    arguments = arguments_of(network)
    for name in values:
        if name not in arguments:
            raise UserError(f"{network.__name__} takes no argument {name!r}")
    return {name: checked(name, value, arguments[name].kind) for name, value in values.items()}


def make_network(
    network: type[GazeNetwork], fovea: Fovea, size: int, ball: Ball, arguments: Mapping[str, Any]
) -> GazeNetwork:
    """A constructor that has `ball_speed` or `turn_cost` is given the task's."""
    keywords = _keywords(network)
    values = {name: value for name, value in _of_the_ball(ball).items() if name in keywords}
    values |= checked_arguments(network, arguments)
    # A subclass may have fixed an argument of its base, so one that is at its default is not passed.
    made = network(fovea, size, **{name: value for name, value in values.items() if value != keywords[name][0].default})
    if made.fovea.fovea != fovea or made.field.size != size:
        raise UserError(f"{network.__name__} must pass on what it is given: call super().__init__(fovea, size)")
    return made


def check_all_is_saved(network: GazeNetwork, twin: GazeNetwork) -> None:
    """Two that were made alike may differ only in what `state_dict` holds, or loading would give a third."""
    for (layer, own), twins_own in zip(network.named_modules(), twin.modules(), strict=False):
        for name, value in vars(own).items():
            if isinstance(value, Tensor | np.ndarray) and value.tolist() != getattr(twins_own, name).tolist():
                raise UserError(
                    f"{type(network).__name__}'s {f'{layer}.{name}'.lstrip('.')} is random, and would not be saved: "
                    "make it an nn.Buffer or an nn.Parameter"
                )


def _of_the_ball(ball: Ball) -> dict[str, float]:
    return {"ball_speed": ball.speed, "turn_cost": ball.turn_cost}


def _keywords(network: type[GazeNetwork]) -> dict[str, tuple[inspect.Parameter, Any]]:
    """What it takes after the fovea and the size, with annotations. `**keywords` lead on to its base class's."""
    try:
        signature_of(network).bind_partial("fovea", "size")
    except TypeError:
        raise UserError(f"{network.__name__}'s constructor must begin as __init__(self, fovea, size, ...)") from None

    found: dict[str, tuple[inspect.Parameter, Any]] = {}
    for base in network.__mro__[: network.__mro__.index(GazeNetwork)]:
        if "__init__" not in vars(base):
            continue
        constructor = vars(base)["__init__"]
        signature = signature_of(constructor)
        taken = signature.bind_partial("self", "fovea", "size").arguments
        annotations = _annotations(constructor)
        for name, parameter in signature.parameters.items():
            if parameter.kind in _BY_NAME and name not in taken:
                found.setdefault(name, (parameter, annotations.get(name)))
        if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in signature.parameters.values()):
            break
    return found


def _annotations(constructor: Any) -> dict[str, Any]:
    try:
        return get_type_hints(constructor, include_extras=True)
    except NameError:  # one names a type that is imported only for a type checker
        return {}


def _is_plain(value: object) -> bool:
    if isinstance(value, tuple | list):
        return all(type(item) in _PLAIN for item in value)
    return type(value) in _PLAIN


def _kind(default: Any, annotation: Any) -> Any:
    """Without an annotation, a setting has the type of its default, though a whole number may stand for any."""
    if annotation is not None:
        return annotation | None if default is None else annotation
    if default is None:
        return int | float | str | None
    if isinstance(default, tuple | list):
        return tuple[_kind(next(iter(default), None), None), ...]  # type: ignore[misc]
    if type(default) is int:
        return int | float
    return type(default)
