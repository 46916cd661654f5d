"""What labs call their columns, and the units that a name implies."""

from collections.abc import Mapping

from maze_gaze_env.scanpaths.tables import Names, Table, plain
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6}

LABELS: Names = {
    "subject": ["subject", "participant", "participant name", "subject id", "VP", "RECORDING_SESSION_LABEL"],
    "trial": ["trial", "trial id", "TRIAL_INDEX"],
    "stimulus": ["stimulus", "image", "Img", "maze", "presented stimulus name"],
}

# Programs that always write one unit. Any other header must end in its unit, as `duration_ms` does.
_TIME_UNITS = {"fixdur": "ms", "currentfixduration": "ms", "currentfixstart": "ms", "reltimestamp": "ms"}


def with_units(*names: str) -> list[str]:
    return [f"{name}_{unit}" for name in names for unit in (*SECONDS, "µs")] + list(names)


def with_mapping(names: Names, mapping: Mapping[str, str] | None) -> Names:
    """`names`, except where the user has said which column plays a role."""
    for role in mapping or {}:
        check_choice("column role", role, list(names))
    return {**names, **{role: [header] for role, header in (mapping or {}).items()}}


def seconds_per_unit(table: Table, role: str, time_unit: str | None) -> float:
    """From the header if it says, or else from the user. Never from the values."""
    header = table.headers[role]
    words = [plain(word).replace("μ", "u") for word in header.replace("_", " ").replace("(", " ").split()]
    unit = _TIME_UNITS.get(plain(header), words[-1] if words[-1] in SECONDS else time_unit)
    if unit is None:
        raise UserError(f"{table.path} does not say what unit {header!r} is in: give --time-unit s, ms or us")
    check_choice("time unit", unit, SECONDS)
    return SECONDS[unit]
