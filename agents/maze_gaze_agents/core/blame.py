"""Where in a user's own code an error arose."""

import sysconfig
import traceback
from pathlib import Path

FAULTS = (Exception, SystemExit)  # what an agent may raise, short of the user pressing Ctrl-C

_OURS = ("maze_gaze_env", "maze_gaze_agents", "maze_gaze_train")
_LIBRARIES = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))


def place_of(error: BaseException, agent: object = None) -> str | None:
    """As in "my_agent.py, line 12". `agent` may be a "module:function", and its package counts even if installed."""
    own_module = None
    if isinstance(agent, str):
        own_module = agent.partition(":")[0]
    elif agent is not None:
        own_module = type(agent).__module__

    place = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = frame.f_code.co_filename
        if is_users_own(frame.f_globals.get("__name__", ""), file, own_module):
            place = f"{Path(file).name}, line {line}"
    return place


def is_users_own(module: str, file: str, own_module: str | None) -> bool:
    """The package of `own_module` is hers even if it is installed."""
    if _package(module) in _OURS:
        return False
    if own_module is not None and _package(module) == _package(own_module):
        return True
    is_installed = file.startswith(_LIBRARIES) or "site-packages" in file or "dist-packages" in file
    return not is_installed and Path(file).is_file()  # compiled modules name their lost sources


def describe(error: BaseException, agent: object = None) -> str:
    """As in "KeyError: 'gaze' (my_agent.py, line 12)"."""
    text = f"{type(error).__name__}: {error}"
    place = place_of(error, agent)
    return f"{text} ({place})" if place else text


def _package(module: str) -> str:
    return module.partition(".")[0]
