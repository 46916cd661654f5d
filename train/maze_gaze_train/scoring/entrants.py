"""Load the agents of a benchmark, and settle the fovea that they all look through."""

import itertools
import os
import traceback
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_agents.core.blame import FAULTS, describe, place_of
from maze_gaze_agents.core.own_code import NotFound
from maze_gaze_agents.interface import AgentLike
from maze_gaze_agents.registry import check_needed, foveas_of, is_factory, load_agent, load_nearest
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike
from maze_gaze_env.task.fovea import FOVEAS, Fovea, FoveaLike, as_fovea
from maze_gaze_train.scoring.results import Row


class Entrants(NamedTuple):
    fovea: Fovea
    agents: dict[str, Adapter]
    failures: dict[str, Row]  # of users' agents that raised while being made


def load_agents(given: Mapping[str, AgentLike | PathLike], asked: FoveaLike, networks: Sequence[str] = ()) -> Entrants:
    """`given` holds agents, and names for `load_agent`. A name that leads nowhere is refused."""
    agents = {}
    failures = {}
    stored = {}  # which weights these get depends on the fovea
    for name, entry in given.items():
        if isinstance(entry, str | os.PathLike) and not is_factory(entry):
            stored[name] = entry
            continue
        try:
            agents[name] = Adapter(load_agent(entry) if isinstance(entry, str) else entry)
        except NotFound:
            raise
        except FAULTS as error:
            failures[name] = failed_row(error, entry)

    check_needed(networks, list(stored.values()))
    trained_for = {name: foveas_of(entry) for name, entry in stored.items()}
    trained_for |= {name: [agent.fovea] for name, agent in agents.items() if agent.fovea is not None}
    fovea = _shared_fovea(trained_for) if asked is None else as_fovea(asked)

    for name, entry in stored.items():
        agents[name] = Adapter(load_nearest(entry, fovea, networks))
    return Entrants(fovea, {name: agent.through(fovea) for name, agent in agents.items()}, failures)


def failed_row(error: BaseException, agent: object) -> Row:
    if isinstance(error, UserError) and place_of(error, agent) is None:
        return Row(error=str(error))
    return Row(error=describe(error, agent), traceback="".join(traceback.format_exception(error)))


def _shared_fovea(trained_for: Mapping[str, list[Fovea]]) -> Fovea:
    """An agent with an empty list suits any."""
    choosy = {name: foveas for name, foveas in trained_for.items() if foveas}
    for fovea in itertools.chain(FOVEAS.values(), *choosy.values()):
        if all(fovea in foveas for foveas in choosy.values()):
            return fovea
    listing = "; ".join(f"{name}: {' or '.join(map(str, foveas))}" for name, foveas in choosy.items())
    raise UserError(f"the agents were trained for different foveas ({listing}): choose one with --fovea")
