"""Where in a user's own code an error arose."""

import sysconfig
import traceback
from pathlib import Path

FAULTS = (Exception, SystemExit)  # what an agent may raise, short of the user pressing Ctrl-C

_OURS = ("maze_gaze_env", "maze_gaze_agents", "maze_gaze_train")
_LIBRARIES = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))


def place_of(error: BaseException, agent: object = None) -> str | None:
    """As in "my_agent.py, line 12". `agent` may be a "module:function", and its package counts even if installed."""
    own_package = None
    if isinstance(agent, str):
        own_package = _package(agent.partition(":")[0])
    elif agent is not None:
        own_package = _package(type(agent).__module__)

    place = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        package = _package(frame.f_globals.get("__name__", ""))
        file = frame.f_code.co_filename
        is_installed = file.startswith(_LIBRARIES) or "site-packages" in file or "dist-packages" in file
        is_a_library = is_installed or not Path(file).is_file()  # compiled modules name their lost sources
        if package not in _OURS and (package == own_package or not is_a_library):
            place = f"{Path(file).name}, line {line}"
    return place


def describe(error: BaseException, agent: object = None) -> str:
    """As in "KeyError: 'gaze' (my_agent.py, line 12)"."""
    text = f"{type(error).__name__}: {error}"
    place = place_of(error, agent)
    return f"{text} ({place})" if place else text


def _package(module: str) -> str:
    return module.partition(".")[0]
