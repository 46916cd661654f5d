"""Agents by name. Each loader imports what it needs, so the controls work without torch."""

import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from maze_gaze_agents import storage
from maze_gaze_agents.agent import Agent, checked
from maze_gaze_agents.blame import place_of
from maze_gaze_env.files import PathLike, reading
from maze_gaze_env.fovea import FOVEAS, Fovea, FoveaLike, as_fovea

BUNDLE = Path(__file__).with_name("weights")


class NoSuchAgent(ValueError):
    """The name leads to no agent."""


class Bundled(str):
    """A name that we chose, as a default. It means our agent, whatever folders happen to share it."""


def _call(target: str, *args: Any) -> Any:
    return resolve_name(f"maze_gaze_agents.{target}")(*args)


# Agents that need no weights of ours, from the fovea that they are to look through.
BUILT_IN: dict[str, Callable[[Fovea], Agent]] = {
    "random": lambda fovea: _call("controls:Random"),
    "center": lambda fovea: _call("controls:Center"),
    "path-follower": lambda fovea: _call("controls:PathFollower"),
    "ideal-observer": lambda fovea: _call("ideal_observer:IdealObserver", fovea),
    "li2022-exit": lambda fovea: _call("networks.paper:authors_agent", "exit"),
    "li2022-sim": lambda fovea: _call("networks.paper:authors_agent", "sim"),
    "li2022-hybrid": lambda fovea: _call("networks.paper:authors_agent", "hybrid"),
}

# For each `kind` of run folder, the function of (card, folder) that loads it.
KINDS = {
    "network": "networks:load",
    "sb3": "sb3.baselines:load",
    "scenewalk": "scenewalk.agent:load",
    "humanlike": "humanlike.agent:load",
}


@cache
def _bundled() -> list[str]:
    return sorted({card.parent.parent.name for card in BUNDLE.glob(f"*/*/{storage.CARD}")})


def agent_names() -> list[str]:
    return [*_bundled(), *BUILT_IN]


def foveas_of(name: PathLike) -> list[Fovea] | None:
    """The foveas that an agent was trained for, `paper` first. None if it suits any."""
    name = _as_text(name)
    if name in BUILT_IN:
        return [FOVEAS["released"]] if name.startswith("li2022-") else None
    if name in _bundled():
        return [fovea for preset, fovea in FOVEAS.items() if (BUNDLE / name / preset).exists()] or None
    if Path(name).is_dir():
        card = storage.read_card(Path(name))
        with reading(Path(name, storage.CARD)):
            return card["fovea"] and [as_fovea(card["fovea"])]
    if is_factory(name):
        return None
    raise NoSuchAgent(
        f"unknown agent {name!r}: give a run folder, module:function, or one of {', '.join(agent_names())}"
    )


def load_agent(name: PathLike, fovea: FoveaLike = None) -> Any:
    """A bundled name, a run folder, or "my_module:make_agent".

    `fovea` chooses among bundled weights, by default `paper`. An agent that was trained for another is refused.
    """
    agent = _load(name, fovea)
    if fovea is not None and not suits(agent, as_fovea(fovea)):
        trained_for = " or ".join(map(str, foveas_of(name) or [agent.fovea]))
        raise ValueError(
            f"{name} was trained for the {trained_for} fovea, not {as_fovea(fovea)}. To use it all the same, "
            "load it for its own and call agent.through_any_fovea()"
        )
    return agent


def load_for_any_fovea(name: PathLike, fovea: FoveaLike) -> Any:
    """As `load_agent`, for a user who has asked for `fovea` whatever the agent was trained for."""
    return through(_load(name, fovea), as_fovea(fovea))


def suits(agent: Any, fovea: Fovea) -> bool:
    own = getattr(agent, "fovea", None)
    return own is None or as_fovea(own) == fovea


def through(agent: Any, fovea: Fovea) -> Any:
    """`agent`, told if need be that `fovea` is no mistake."""
    if isinstance(agent, Agent) and not suits(agent, fovea):
        return agent.through_any_fovea()
    return agent


def _load(name: PathLike, fovea: FoveaLike) -> Any:
    name = _as_text(name)
    if name in BUILT_IN:
        return BUILT_IN[name](as_fovea(fovea or "paper"))
    if is_factory(name):
        return _from_factory(name)
    return _from_folder(_folder(name, fovea))


def card_of(name: PathLike, fovea: FoveaLike = None) -> dict[str, Any]:
    """How a bundled agent or a run was made."""
    return storage.read_card(_folder(_as_text(name), fovea))


def _as_text(name: PathLike) -> str:
    """A path is always a folder, even one named like a bundled agent."""
    if not isinstance(name, str):
        return str(Path(name).absolute())
    if not isinstance(name, Bundled) and name in agent_names() and Path(name, storage.CARD).exists():
        raise ValueError(f"{name!r} is both a bundled agent and a run folder here: write ./{name} for the folder")
    return name


def _folder(name: str, fovea: FoveaLike) -> Path:
    if name in BUILT_IN:
        raise ValueError(f"{name} is built in, and was not trained here")
    trained_for = foveas_of(name)
    if name not in _bundled():
        return Path(name)
    if not trained_for:
        return BUNDLE / name / "any"
    wanted = as_fovea(fovea or "paper")
    return BUNDLE / name / str(wanted if wanted in trained_for else trained_for[0])


def _from_folder(folder: Path) -> Agent:
    card = storage.read_card(folder)
    with reading(folder):
        agent: Agent = _call(KINDS[card["kind"]], card, folder)
        agent.fitted_on = frozenset(card.get("fitted_on", []))
    return agent


def is_factory(name: PathLike) -> bool:
    """Whether `name` has the form "my_module:make_agent"."""
    return isinstance(name, str) and bool(re.fullmatch(r"[\w.]+:\w+", name)) and not Path(name).is_dir()


def _from_factory(name: str) -> Any:
    if (here := str(Path.cwd())) not in sys.path:  # a console script does not look in the working folder
        sys.path.append(here)
    try:
        factory = resolve_name(name)
    except (ImportError, AttributeError) as error:
        if place_of(error, name):  # the module exists, and has a bug
            raise
        raise NoSuchAgent(f"cannot load the agent {name!r}: {error}") from None
    return checked(factory())
