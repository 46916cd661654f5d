"""Who looks: gaze networks, SceneWalk, Stable-Baselines3 policies and controls, behind one interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from maze_gaze_agents.agent import Agent
from maze_gaze_agents.registry import agent_names, load_agent

if TYPE_CHECKING:
    from maze_gaze_agents.fovea import FoveaLayer
    from maze_gaze_agents.sb3 import from_sb3

__all__ = ["Agent", "FoveaLayer", "agent_names", "from_sb3", "load_agent"]

_NEED_TORCH = {"FoveaLayer": "fovea", "from_sb3": "sb3"}


def __getattr__(name: str) -> Any:
    if name in _NEED_TORCH:
        return getattr(import_module(f"{__name__}.{_NEED_TORCH[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
