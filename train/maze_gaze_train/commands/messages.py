"""Which errors the command line shows as one line. The rest are bugs, and keep their traceback."""

from maze_gaze_agents.core.blame import describe, place_of
from maze_gaze_env.support.errors import UserError

# The modules that each extra brings. `agents` and `offline` include `lab`.
EXTRAS = {
    "lab": "charset_normalizer fastexcel imageio_ffmpeg jinja2 matplotlib PIL platformdirs polars pooch requests "
    "rich scipy similaritymeasures",
    "agents": "greenlet pytorch_optimizer safetensors sb3_contrib stable_baselines3 submitit tensorboard torch",
    "offline": "h5py minari",
}


def one_line(error: BaseException, commands_extra: str | None) -> str | None:
    in_users_code = place_of(error) is not None
    if isinstance(error, ModuleNotFoundError):
        return _missing_extra(error, commands_extra)
    if isinstance(error, SystemExit):  # it has no traceback to keep
        return describe(error) if in_users_code else None
    if in_users_code:
        return None
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, UserError | OSError):
        return str(error)
    return None


def _missing_extra(error: ModuleNotFoundError, commands_extra: str | None) -> str | None:
    package = str(error.name).partition(".")[0]
    for extra, modules in EXTRAS.items():
        if package in modules.split():
            needed = commands_extra if extra == "lab" and commands_extra is not None else extra
            return f'this needs {package}, from the {needed} extra: in the checkout, pip install ".[{needed}]"'
    return None
