"""Agents by name. A loader is imported only when it is needed, so the controls work without torch."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from maze_gaze_agents.core.adapter import as_agent, fovea_of
from maze_gaze_agents.core.agent import Agent
from maze_gaze_agents.core.cards import BaselineCard, Card, HumanlikeCard, ModelCard, NetworkCard, SceneWalkCard
from maze_gaze_agents.core.own_code import NotFound, code_named, name_of, names_code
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
    "fixed-scan": lambda fovea: _ours("observers.fixed_scan:FixedScan")(fovea),
    "blind-guess": lambda fovea: _ours("observers.blind_guess:BlindGuess")(),
    "li2022-exit": lambda fovea: _ours("networks.authors:authors_agent")("exit"),
    "li2022-sim": lambda fovea: _ours("networks.authors:authors_agent")("sim"),
    "li2022-hybrid": lambda fovea: _ours("networks.authors:authors_agent")("hybrid"),
}

# For each kind of card that names no class, the function of (card, folder) that loads its agent.
LOADERS: dict[type[Card], str] = {
    BaselineCard: "sb3.baselines:load",
    SceneWalkCard: "scenewalk.agent:load",
    HumanlikeCard: "people.agent:load",
}


class Bundled(str):
    """A name that we chose, as a default. It means our agent, whatever folders happen to share it."""


def agent_names() -> list[str]:
    return [*_trained_names(), *BUILT_IN]


def load_agent(
    name: PathLike, fovea: FoveaLike = None, network: type | str | None = None, model: type | str | None = None
) -> Any:
    """A bundled name, a run folder, or "my_module:make_agent". The result's type is whatever the name leads to.

    `fovea` chooses among bundled weights, by default `paper`. An agent that was trained for another is refused.
    `network` or `model` is the class of a run of your own, since a file never chooses what code runs.
    """
    classes = class_names(network) + class_names(model)
    check_needed(classes, [name])
    agent = load_nearest(name, fovea, classes)
    own = fovea_of(agent)
    if fovea is None or own in (None, as_fovea(fovea)):
        return agent
    trained_for = " or ".join(map(str, foveas_of(name) or [own]))
    raise UserError(
        f"{name} was trained for the {trained_for} fovea, not {as_fovea(fovea)}. To use it all the same, "
        "load it for its own and call agent.through_any_fovea()"
    )


def load_nearest(name: PathLike, fovea: FoveaLike, classes: Sequence[str] = ()) -> AgentLike:
    """As `load_agent`, but if no weights are for `fovea` it gives others."""
    name = _unambiguous(name)
    if name in BUILT_IN:
        return BUILT_IN[name](_or_default(fovea))
    if is_factory(name):
        return as_agent(code_named(name, "agent")())
    folder = _folder(name, fovea)
    card = read_card(folder)
    if isinstance(card, NetworkCard):
        agent = _ours("networks.loading:load")(card, folder, classes)
    elif isinstance(card, ModelCard):
        agent = _ours("models.agent:load")(card, folder, classes)
    else:
        agent = _ours(LOADERS[type(card)])(card, folder)
    agent.task = {**agent.task, **card.task}
    agent.trained_on = frozenset(card.trained_on)
    agent.fitted_on = frozenset(card.fitted_on)
    return agent


def class_names(given: type | str | Sequence[type | str] | None) -> list[str]:
    """The names of a user's classes, from none, one or several."""
    if given is None:
        return []
    if isinstance(given, list | tuple):
        return [name_of(each) for each in given]
    return [name_of(given)]


def check_needed(classes: Sequence[str], names: Sequence[PathLike]) -> None:
    """Classes that were named in vain would pass for having been run."""
    if not classes:
        return
    cards = [card_of(name) for name in names if name not in BUILT_IN and not is_factory(name)]
    saved = [card.network for card in cards if isinstance(card, NetworkCard)]
    saved += [card.model for card in cards if isinstance(card, ModelCard)]
    if not any(":" in name for name in saved):
        raise UserError(f"a class is named only for a run of your own. Train or fit {classes[0]}, and give its run")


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
    return names_code(name) and not Path(name).is_dir()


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
        raise NotFound(f"unknown agent {name!r}: give a run folder, module:function, or one of {choices}")
    return Path(name)
