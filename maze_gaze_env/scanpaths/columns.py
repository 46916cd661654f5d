"""What labs call their columns, and what a user may say of them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

from maze_gaze_env.scanpaths.headers import Column, Header, Names, unit_of
from maze_gaze_env.scanpaths.tables import Table
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import Validated, check_choice

TimeUnit = Literal["s", "ms", "us", "ns"]
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
NO_COLUMN = "none"  # as in --columns validity none

LABELS: Names = {
    "subject": [
        "subject",
        "participant",
        "participant name",
        "subject id",
        "participant id",
        "VP",
        "RECORDING_SESSION_LABEL",
    ],
    "block": ["block"],
    "trial": ["trial", "trial id", "TRIAL_INDEX"],
    "stimulus": ["stimulus", "image", "Img", "maze", "presented stimulus name"],
}


@dataclass(frozen=True)
class TableSettings(Validated):
    """What the user says of a table."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """A table's header for a role, as in `x PosX y PosY`. docs/trackers.md lists the roles."""
    rows: Mapping[str, str] = field(default_factory=dict)
    """Read only the rows with this value under this header, as in `Eye left`."""
    time_unit: TimeUnit | None = None
    """Of a table's times, where their headers state none."""
    onset_unit: TimeUnit | None = None
    """Of fixations' onsets, if it is not --time-unit."""
    duration_unit: TimeUnit | None = None
    """Of fixations' durations, if it is not --time-unit."""

    @property
    def named(self) -> dict[str, str]:
        """`columns`, without the roles that are to have no column."""
        return {role: name for role, name in self.columns.items() if name != NO_COLUMN}

    def check_roles(self, roles: Collection[str]) -> None:
        for role in self.columns:
            check_choice("column role", role, roles)

    def choose_columns(self, header: Header, usual: Names) -> dict[str, Column]:
        """The columns that the user has named, and for the other roles those of the `usual` names."""
        given = {role: header.find_given(name) for role, name in self.named.items()}
        others = header.find_all({role: names for role, names in usual.items() if role not in self.columns})
        taken = {column.place for column in given.values()}
        # One column may label both the trial and the stimulus, but it measures only one thing.
        return {role: column for role, column in others.items() if role in LABELS or column.place not in taken} | given


def seconds_per_unit(table: Table, stated: Mapping[str, str | None], settings: TableSettings) -> dict[str, float]:
    """For each time role in `stated`, which holds the unit that the format always has, or None.

    A unit comes from the header, the format or the user, in that order. Never from the values.
    """
    own_flags = {"onset": settings.onset_unit, "duration": settings.duration_unit}
    for role, flag in own_flags.items():
        if flag is not None and role not in stated:
            raise UserError(f"--{role}-unit has no effect, since no column of {table.path} is read as {role}")

    units = {}
    for role, usual in stated.items():
        header = table.headers[role]
        known = unit_of(header)
        if known is None:
            known = usual
        flag = own_flags.get(role)
        if known is not None and flag not in (None, known):
            raise UserError(f"{table.path} has {header!r} in {known}, not {flag}: leave out --{role}-unit")
        unit = next((unit for unit in (known, flag, settings.time_unit) if unit is not None), None)
        if unit is None:
            raise UserError(f"{table.path} does not say what unit {header!r} is in: give --time-unit s, ms, us or ns")
        if unit not in SECONDS:
            raise UserError(f"{table.path} has {header!r} in {unit}, which is no unit of time")
        units[role] = unit
    _check_time_unit_is_used(table, units, settings.time_unit)
    return {role: SECONDS[unit] for role, unit in units.items()}


def _check_time_unit_is_used(table: Table, units: Mapping[str, str], flag: str | None) -> None:
    if flag is None or flag in units.values():
        return
    if not units:
        raise UserError(f"--time-unit has no effect, since no column of {table.path} is read as a time")
    own = " and ".join(f"{table.headers[role]!r} in {unit}" for role, unit in units.items())
    raise UserError(f"{table.path} has {own}, not {flag}: leave out --time-unit")


def position_unit(table: Table) -> str | None:
    """The unit that the headers of x and y end in."""
    x_header = table.headers["x"]
    y_header = table.headers["y"]
    if unit_of(x_header) != unit_of(y_header):
        raise UserError(f"{table.path} has {x_header!r} and {y_header!r} in different units: choose with --columns")
    return unit_of(x_header)
