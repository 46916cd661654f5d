"""The task of a benchmark: what was asked for, and for the rest what the agents were trained for."""

from collections.abc import Mapping
from typing import Any

from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_env import Field
from maze_gaze_env.mazes import MazeGenerator
from maze_gaze_env.support.errors import UserError
from maze_gaze_train.rollout import Motion
from maze_gaze_train.scoring.options import Options

Agents = Mapping[str, Adapter]


def shared_generator(options: Options, agents: Agents) -> MazeGenerator:
    """If the agents fit different sizes, those that do not fit the usual one fail in their own rows."""
    settings = _asked_or_shared(options, agents, "layers", "turn_probability", "alleys") | options.generator
    sizes = {agent.task["size"] for agent in agents.values() if "size" in agent.task}
    if len(sizes) == 1:
        settings.setdefault("size", sizes.pop())
    return MazeGenerator(**settings)


def shared_motion(options: Options, agents: Agents) -> Motion:
    return Motion(**_asked_or_shared(options, agents, *Motion._fields))


def shared_saccades(options: Options, agents: Agents, size: int) -> int:
    if options.saccades is not None:
        return options.saccades
    budgets = {name: budget_of(agent, size) for name, agent in agents.items() if "max_saccades" in agent.task}
    if not budgets:
        return Field(size).saccades
    return _the_one("saccades", budgets)


def budget_of(agent: Adapter, size: int) -> int:
    """The saccades that it is used to, in mazes of this size."""
    own = agent.task.get("max_saccades")
    return Field(size).saccades if own is None else own


def was_trained_otherwise(agent: Adapter, conditions: Mapping[str, Any]) -> bool:
    if "max_saccades" in agent.task and budget_of(agent, conditions["size"]) != conditions["saccades"]:
        return True
    return any(conditions[name] != value for name, value in agent.task.items() if name != "max_saccades")


def _asked_or_shared(options: Options, agents: Agents, *settings: str) -> dict[str, Any]:
    """A setting is left out if it is neither asked for nor matters to any agent."""
    found = options.given(*settings)
    for setting in settings:
        values = {name: agent.task[setting] for name, agent in agents.items() if setting in agent.task}
        if values and setting not in found:
            found[setting] = _the_one(setting, values)
    return found


def _the_one(option: str, by_agent: Mapping[str, Any]) -> Any:
    if len(set(by_agent.values())) > 1:
        listing = "; ".join(f"{name}: {'the usual' if own is None else f'{own:g}'}" for name, own in by_agent.items())
        flag = "--" + option.replace("_", "-")
        raise UserError(f"the agents were trained for different {option} ({listing}): choose one with {flag}")
    return next(iter(by_agent.values()))
