"""Any other table, of samples or of fixations, read as the user says."""

from dataclasses import replace

import numpy as np

from maze_gaze_env.scanpaths.columns import NO_COLUMN
from maze_gaze_env.scanpaths.fixation_layouts import ANY_TABLE, FIXATION_ROLES
from maze_gaze_env.scanpaths.headers import Header, Names
from maze_gaze_env.scanpaths.storage import companion
from maze_gaze_env.scanpaths.table_files import NoHeader, find_header
from maze_gaze_env.scanpaths.table_sources import TableSource
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.reading.base import Format
from maze_gaze_env.trackers.reading.fixation_table import read_fixations
from maze_gaze_env.trackers.reading.layout import COMBINED, Gaze, Preamble, SampleLayout
from maze_gaze_env.trackers.reading.sample_columns import SAMPLE_ROLES
from maze_gaze_env.trackers.reading.sample_table import read_samples
from maze_gaze_env.trackers.recording import Recording
from maze_gaze_env.trackers.settings import ImportSettings

_OF_SAMPLES_ONLY = [role for role in SAMPLE_ROLES if role not in FIXATION_ROLES]
_OF_FIXATIONS_ONLY = [role for role in FIXATION_ROLES if role not in SAMPLE_ROLES]


def _eye(side: str) -> Gaze:
    def names(axis: str) -> list[str]:
        return [f"gaze point {side} {axis}", f"gaze point {axis} {side}", f"{side} {axis}", f"{axis} {side}"]

    return Gaze(side, names("x"), names("y"), [f"validity {side}", f"{side} validity"])


_ONLY_EYE = Gaze(COMBINED, ["gaze point x", "gaze x", "x"], ["gaze point y", "gaze y", "y"], ["validity"])
_SAMPLES = SampleLayout(
    time=["time", "timestamp", "recording timestamp", "t"],
    gaze=[_eye("left"), _eye("right"), _ONLY_EYE],
    lost=None,
    message=lambda header: header.find("message"),
)


class AnyTable(Format):
    def recognises(self, source: TableSource, settings: ImportSettings) -> bool:
        return True

    def read(self, source: TableSource, settings: ImportSettings) -> Recording:
        settings.check_roles([*SAMPLE_ROLES, *_OF_FIXATIONS_ONLY])
        header = _header(source, settings)
        layout = _sample_layout(header, settings)
        if _holds_samples(header, layout, settings):
            _check_validity_is_named(header, settings)
            return read_samples(source, header, layout, _without_roles(settings, _OF_FIXATIONS_ONLY), Preamble())
        recording = read_fixations(source, ANY_TABLE, _without_roles(settings, _OF_SAMPLES_ONLY))
        _check_they_are_fixations(header, recording, settings)
        return recording


FORMAT = AnyTable(name="table", title="a table")


def _header(source: TableSource, settings: ImportSettings) -> Header:
    positions: Names = {
        "x": ["x", *ANY_TABLE.names["x"], *(name for gaze in _SAMPLES.gaze for name in gaze.x)],
        "y": ["y", *ANY_TABLE.names["y"], *(name for gaze in _SAMPLES.gaze for name in gaze.y)],
    }
    required = {**positions, **{role: [name] for role, name in settings.named.items()}}
    try:
        return find_header(source, required, {**ANY_TABLE.names, "time": _SAMPLES.time})
    except NoHeader as error:
        if {"x", "y"} <= set(settings.named):
            raise
        unknown = ", and is in no format that maze-gaze knows by name" if settings.format == "auto" else ""
        raise UserError(
            f"{error}{unknown}. If it is a table of gaze, name its columns, "
            "as in --columns x PosX y PosY, with time for samples or duration for fixations"
        ) from None


def _sample_layout(header: Header, settings: ImportSettings) -> SampleLayout:
    if "x" in settings.named:  # then only a column that bears the role's own name may join hers
        return replace(_SAMPLES, time=["time"])
    if header.has(*_eye("left").x) and header.has(*_eye("right").x):
        return _SAMPLES
    if header.has(*_eye("right").x):  # beside the right eye's columns, plain x and y are the left's
        return replace(_SAMPLES, gaze=[replace(_ONLY_EYE, eye="left"), _eye("right")])
    return _SAMPLES


def _holds_samples(header: Header, layout: SampleLayout, settings: ImportSettings) -> bool:
    of_samples = [role for role in _OF_SAMPLES_ONLY if role in settings.named]
    of_fixations = [role for role in _OF_FIXATIONS_ONLY if role in settings.named]
    if of_samples and of_fixations:
        raise UserError(
            f"--columns names {of_samples[0]}, a role in a table of samples, and {of_fixations[0]}, "
            "a role in a table of fixations. A fixation's time is its onset"
        )
    if of_samples or of_fixations:
        return bool(of_samples)
    time = header.find(*layout.time)
    if time is None or "time" in settings.columns:
        return False
    if header.has(*ANY_TABLE.names["onset"]):
        return False
    if header.has(*ANY_TABLE.names["duration"]) and "duration" not in settings.columns:
        raise UserError(
            f"{header.path} has both a time and a duration. If its rows are samples, give --columns time "
            f"{time.header!r}. If they are fixations, give --columns onset {time.header!r}"
        )
    return True


def _check_validity_is_named(header: Header, settings: ImportSettings) -> None:
    """It may belong to other columns than those that the user has named, so it neither joins them nor is ignored."""
    if "x" in settings.named and "validity" not in settings.columns and header.has("validity"):
        raise UserError(
            f"{header.path} has a column 'validity' that --columns does not name: add `validity validity` "
            f"if it belongs to the x and y that you named, or `validity {NO_COLUMN}` if not"
        )


def _check_they_are_fixations(header: Header, recording: Recording, settings: ImportSettings) -> None:
    has_durations = any(np.isfinite(block.fixations.duration).any() for block in recording.blocks)
    is_ours = companion(header.path).exists() and recording.units != "unknown"
    if recording.blocks and not has_durations and not is_ours and settings.detector != "tracker":
        raise UserError(
            f"{header.path} has no column read as a time or a duration, so its rows could be samples or fixations. "
            "Name one, as in --columns time Clock or --columns duration Length, "
            "or if they are fixations say --detector tracker"
        )


def _without_roles(settings: ImportSettings, roles: list[str]) -> ImportSettings:
    return replace(settings, columns={role: name for role, name in settings.columns.items() if role not in roles})
