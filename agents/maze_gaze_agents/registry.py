"""Agents by name. A loader is imported only when it is needed, so the controls work without torch."""

import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from maze_gaze_agents.core.adapter import as_agent, fovea_of
from maze_gaze_agents.core.agent import Agent
from maze_gaze_agents.core.blame import place_of
from maze_gaze_agents.core.cards import BaselineCard, Card, HumanlikeCard, NetworkCard, SceneWalkCard
from maze_gaze_agents.core.storage import CARD, read_card
from maze_gaze_agents.interface import AgentLike
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike
from maze_gaze_env.task.fovea import FOVEAS, Fovea, FoveaLike, as_fovea

BUNDLE = Path(__file__).with_name("weights")


def _ours(target: str) -> Callable[..., Agent]:
    return resolve_name(f"maze_gaze_agents.{target}")


# Agents that need no weights of ours, from the fovea that they are to look through.
BUILT_IN: dict[str, Callable[[Fovea], Agent]] = {
    "random": lambda fovea: _ours("observers.controls:Random")(),
    "center": lambda fovea: _ours("observers.controls:Center")(),
    "path-follower": lambda fovea: _ours("observers.controls:PathFollower")(),
    "ideal-observer": lambda fovea: _ours("observers.ideal_observer:IdealObserver")(fovea),
    "li2022-exit": lambda fovea: _ours("networks.authors:authors_agent")("exit"),
    "li2022-sim": lambda fovea: _ours("networks.authors:authors_agent")("sim"),
    "li2022-hybrid": lambda fovea: _ours("networks.authors:authors_agent")("hybrid"),
}

# For each kind of card, the function of (card, folder) that loads its agent.
LOADERS: dict[type[Card], str] = {
    NetworkCard: "networks:load",
    BaselineCard: "sb3.baselines:load",
    SceneWalkCard: "scenewalk.agent:load",
    HumanlikeCard: "people.agent:load",
}


class NoSuchAgent(UserError):
    """The name leads to no agent."""


class Bundled(str):
    """A name that we chose, as a default. It means our agent, whatever folders happen to share it."""


def agent_names() -> list[str]:
    return [*_trained_names(), *BUILT_IN]


def load_agent(name: PathLike, fovea: FoveaLike = None) -> Any:
    """A bundled name, a run folder, or "my_module:make_agent". The result's type is whatever the name leads to.

    `fovea` chooses among bundled weights, by default `paper`. An agent that was trained for another is refused.
    """
    agent = load_nearest(name, fovea)
    own = fovea_of(agent)
    if fovea is None or own in (None, as_fovea(fovea)):
        return agent
    trained_for = " or ".join(map(str, foveas_of(name) or [own]))
    raise UserError(
        f"{name} was trained for the {trained_for} fovea, not {as_fovea(fovea)}. To use it all the same, "
        "load it for its own and call agent.through_any_fovea()"
    )


def load_nearest(name: PathLike, fovea: FoveaLike) -> AgentLike:
    """As `load_agent`, but if no weights are for `fovea` it gives others."""
    name = _unambiguous(name)
    if name in BUILT_IN:
        return BUILT_IN[name](_or_default(fovea))
    if is_factory(name):
        return _from_factory(name)
    folder = _folder(name, fovea)
    card = read_card(folder)
    agent = _ours(LOADERS[type(card)])(card, folder)
    agent.fitted_on = frozenset(card.fitted_on)
    return agent


def card_of(name: PathLike, fovea: FoveaLike = None) -> Card:
    """How a bundled agent or a run was made."""
    name = _unambiguous(name)
    if name in BUILT_IN:
        raise UserError(f"{name} is built in, and was not trained here")
    return read_card(_folder(name, fovea))


def foveas_of(name: PathLike) -> list[Fovea]:
    """The foveas that an agent was trained for, `paper` first. None at all if it suits any, or is a user's own."""
    name = _unambiguous(name)
    if name in BUILT_IN:
        return [FOVEAS["released"]] if name.startswith("li2022-") else []
    if name in _trained_names():
        return [fovea for preset, fovea in FOVEAS.items() if (BUNDLE / name / preset).exists()]
    if is_factory(name):
        return []
    own = read_card(_run_folder(name)).trained_for
    return [] if own is None else [own]


def is_factory(name: PathLike) -> bool:
    """Whether `name` has the form "my_module:make_agent"."""
    return isinstance(name, str) and bool(re.fullmatch(r"[\w.]+:\w+", name)) and not Path(name).is_dir()


@cache
def _trained_names() -> list[str]:
    return sorted({card.parent.parent.name for card in BUNDLE.glob(f"*/*/{CARD}")})


def _unambiguous(name: PathLike) -> str:
    """A `Path` is always a folder, even one named like a bundled agent."""
    if not isinstance(name, str):
        return str(Path(name).absolute())
    if not isinstance(name, Bundled) and name in agent_names() and Path(name, CARD).exists():
        raise UserError(f"{name!r} is both a bundled agent and a run folder here: write ./{name} for the folder")
    return name


def _or_default(fovea: FoveaLike) -> Fovea:
    return FOVEAS["paper"] if fovea is None else as_fovea(fovea)


def _folder(name: str, fovea: FoveaLike) -> Path:
    if name not in _trained_names():
        return _run_folder(name)
    trained_for = foveas_of(name)
    if not trained_for:
        return BUNDLE / name / "any"
    if _or_default(fovea) in trained_for:
        return BUNDLE / name / str(_or_default(fovea))
    return BUNDLE / name / str(trained_for[0])


def _run_folder(name: str) -> Path:
    if not Path(name).is_dir():
        choices = ", ".join(agent_names())
        raise NoSuchAgent(f"unknown agent {name!r}: give a run folder, module:function, or one of {choices}")
    return Path(name)


def _from_factory(name: str) -> AgentLike:
    working_folder = str(Path.cwd())
    if working_folder not in sys.path:  # a console script does not look there
        sys.path.append(working_folder)
    try:
        factory = resolve_name(name)
    except (ImportError, AttributeError) as error:
        if place_of(error, name):  # the module exists, and has a bug
            raise
        raise NoSuchAgent(f"cannot load the agent {name!r}: {error}") from None
    return as_agent(factory())
