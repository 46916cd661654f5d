"""Where in a user's own code an error arose."""

import sysconfig
import traceback
from pathlib import Path

FAULTS = (Exception, SystemExit)  # what an agent may raise, short of the user pressing Ctrl-C

_OURS = ("maze_gaze_env", "maze_gaze_agents", "maze_gaze_train")
_LIBRARIES = ("<frozen", *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")))


def place_of(error: BaseException, agent: object) -> str | None:
    """As in "my_agent.py, line 12". `agent` may be a "module:function", and its package counts even if installed."""
    own_package = _package(agent.partition(":")[0] if isinstance(agent, str) else type(agent).__module__)
    place = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        package = _package(frame.f_globals.get("__name__", ""))
        file = frame.f_code.co_filename
        if package in _OURS:
            continue
        if package == own_package or not (file.startswith(_LIBRARIES) or "site-packages" in file):
            place = f"{Path(file).name}, line {line}"
    return place


def describe(error: BaseException, agent: object) -> str:
    """As in "KeyError: 'gaze' (my_agent.py, line 12)"."""
    text = f"{type(error).__name__}: {error}"
    place = place_of(error, agent)
    return f"{text} ({place})" if place else text


def _package(module: str) -> str:
    return module.partition(".")[0]
