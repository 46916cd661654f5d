"""Load the agents of a benchmark, and settle the fovea that they all look through."""

import itertools
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from maze_gaze_agents.agent import checked
from maze_gaze_agents.blame import FAULTS, describe
from maze_gaze_agents.registry import NoSuchAgent, foveas_of, is_factory, load_agent, load_for_any_fovea, through
from maze_gaze_env.fovea import FOVEAS, Fovea, FoveaLike, as_fovea


class Lineup(NamedTuple):
    fovea: Fovea
    agents: dict[str, Any]
    failures: dict[str, str]  # what went wrong with users' agents that raised while being made


def line_up(given: Mapping[str, Any], asked: FoveaLike) -> Lineup:
    """`given` holds agents, and names for `load_agent`. A name that leads nowhere is refused."""
    agents, failures, waiting = {}, {}, {}
    for key, agent in given.items():
        named = isinstance(agent, str | os.PathLike)
        if named and not is_factory(agent):  # a factory says its fovea only once it has been called
            waiting[key] = agent
            continue
        try:
            agents[key] = load_agent(agent) if named else checked(agent)
        except NoSuchAgent:
            raise
        except FAULTS as error:
            failures[key] = describe(error, agent)
    choices = {key: foveas for key, name in waiting.items() if (foveas := foveas_of(name))}
    choices |= {key: [as_fovea(agent.fovea)] for key, agent in agents.items() if getattr(agent, "fovea", None)}
    fovea = _shared(choices) if asked is None else as_fovea(asked)
    agents = {key: through(agent, fovea) for key, agent in agents.items()}
    agents |= {key: load_for_any_fovea(name, fovea) for key, name in waiting.items()}
    return Lineup(fovea, agents, failures)


def _shared(choices: Mapping[str, list[Fovea]]) -> Fovea:
    for fovea in itertools.chain(FOVEAS.values(), *choices.values()):
        if all(fovea in own for own in choices.values()):
            return fovea
    listing = "; ".join(f"{key}: {' or '.join(map(str, foveas))}" for key, foveas in choices.items())
    raise ValueError(f"the agents were trained for different foveas ({listing}): choose one with --fovea")
