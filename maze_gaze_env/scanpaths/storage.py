"""Fixation tables: our CSV with its JSON companion, and other programs' tables."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from maze_gaze_env.mazes.storage import maze_from_json, maze_to_json
from maze_gaze_env.scanpaths.columns import LABELS, TableSettings, TimeUnit, position_unit
from maze_gaze_env.scanpaths.fixation_layouts import ANY_TABLE, DATA_VIEWER, FIXATION_ROLES, FixationLayout
from maze_gaze_env.scanpaths.fixation_rows import foreign_rows, own_rows
from maze_gaze_env.scanpaths.record import SCHEMA, Scanpaths, Screen, concatenate
from maze_gaze_env.scanpaths.table_files import COUNTS, Selection, find_header, read_table, write_table
from maze_gaze_env.scanpaths.table_sources import TableSource, open_table
from maze_gaze_env.scanpaths.tables import Table
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import (
    OtherFormat,
    PathLike,
    as_document,
    check_output,
    claim,
    read_document,
    reading,
    write_bytes,
    write_or_keep,
)
from maze_gaze_env.task.field import PIXELS_PER_DEGREE

VERSION = 2


@dataclass(frozen=True)
class FixationFile:
    """A fixation table as it was read."""

    rows: pl.DataFrame  # the columns of `SCHEMA`, with labels as categories. Each trial's are together and in order
    about: Scanpaths  # with no fixations
    header_unit: str | None  # of positions, as in `x_px`
    rows_not_asked_for: int
    unplaced: list[tuple[str, str, int]]  # a subject, a trial, and how many of its fixations have no position


def companion(path: PathLike) -> Path:
    return Path(path).with_suffix(".json")


def check_scanpaths_output(path: PathLike, overwrite: bool = False) -> None:
    if Path(path).suffix.lower() != ".csv":
        raise UserError(f"scanpaths are saved as CSV, so {path} should end in .csv")
    if overwrite:
        return
    check_output(path)
    try:
        read_about(path)  # one of ours with no table may be from a write that was killed, and is judged on writing
    except OSError, ValueError:
        check_output(companion(path))


def write_scanpaths(scanpaths: Scanpaths, path: PathLike, *, overwrite: bool = False) -> None:
    """Write a CSV, and beside it a JSON file of the same name with units, geometry and mazes."""
    check_scanpaths_output(path, overwrite)
    about = {
        "fixations": len(scanpaths.fixations),
        "units": scanpaths.units,
        "maze_px_per_degree": scanpaths.maze_px_per_degree if scanpaths.units == "maze_px" else None,
        "origin": scanpaths.origin,
        "screen": asdict(scanpaths.screen) if scanpaths.screen else None,
        "device": scanpaths.device,
        "detector": scanpaths.detector,
        "notes": scanpaths.notes,
        "mazes": {name: maze_to_json(maze) for name, maze in scanpaths.mazes.items()},
    }
    document = as_document("scanpaths", VERSION, about, indent=None)
    # In either order, a kill between the two writes leaves no table that lacks its companion or looks cut short.
    with claim(path):
        if overwrite and Path(path).exists():
            write_table(scanpaths.fixations, path, overwrite=True)
            write_bytes(companion(path), document, overwrite=True)
        elif overwrite:
            write_bytes(companion(path), document, overwrite=True)
            write_table(scanpaths.fixations, path)
        else:
            write_or_keep(companion(path), document)
            write_table(scanpaths.fixations, path)


def read_scanpaths(
    path: PathLike,
    *,
    columns: Mapping[str, str] | None = None,
    time_unit: TimeUnit | None = None,
    onset_unit: TimeUnit | None = None,
    duration_unit: TimeUnit | None = None,
) -> Scanpaths:
    """Read a fixation table, or every `.csv` in a folder. Without a JSON companion, units are "unknown".

    `columns` names the header for a role, as in `{"x": "PosX"}`. The units are for headers that state none.
    """
    path = Path(path)
    settings = TableSettings(
        columns={} if columns is None else columns,
        time_unit=time_unit,
        onset_unit=onset_unit,
        duration_unit=duration_unit,
    )
    if not path.is_dir():
        return _read_one(path, settings)
    files = sorted(file for file in path.iterdir() if file.suffix.lower() == ".csv")
    if not files:
        raise UserError(f"{path} holds no .csv file of fixations")
    return concatenate([_read_one(file, settings) for file in files])


def _read_one(path: Path, settings: TableSettings) -> Scanpaths:
    source = open_table(path)
    is_report = any(header.has(*DATA_VIEWER.names["x"]) for header in source.headers)
    file = read_fixation_file(source, DATA_VIEWER if is_report else ANY_TABLE, settings)
    scanpaths = replace(file.about, fixations=file.rows.cast(pl.Schema(SCHEMA)).rechunk())
    if not file.unplaced:
        return scanpaths
    excluded = [
        {"subject": subject, "trial": trial, "reason": f"{count} fixation(s) with no position"}
        for subject, trial, count in file.unplaced
    ]
    return replace(scanpaths, notes={**scanpaths.notes, "excluded": excluded})


def read_fixation_file(source: TableSource, layout: FixationLayout, settings: TableSettings) -> FixationFile:
    try:
        about = read_about(source.path)
    except FileNotFoundError, OtherFormat:  # a .json of the same name may be another program's
        about = None
    whole = _read_columns(source, layout, settings, is_ours=about is not None)
    table = whole.filter(pl.col(COUNTS)) if settings.rows else whole
    if about is None:
        about = _about_foreign(layout)
        rows = foreign_rows(table, layout, settings)
    else:
        _check_whole(source.path, len(whole), about.pop("fixations"))
        rows = own_rows(table, settings)

    placed = pl.col("x").is_not_null() & pl.col("y").is_not_null()
    unplaced = rows.filter(~placed).group_by("subject", "trial", maintain_order=True).len().rows()
    row = pl.int_range(pl.len())
    first_row = pl.when(pl.col("scanpath").ne_missing(pl.col("scanpath").shift())).then(row).forward_fill()
    if unplaced:
        rows = rows.filter(placed)
    rows = rows.with_columns(index=row - first_row)
    empty = Scanpaths(pl.DataFrame(schema=SCHEMA), **about)
    return FixationFile(rows.select(list(SCHEMA)), empty, position_unit(table), len(whole) - len(table), unplaced)


def _read_columns(source: TableSource, layout: FixationLayout, settings: TableSettings, is_ours: bool) -> Table:
    settings.check_roles(FIXATION_ROLES)
    required = {role: layout.names[role] for role in ("x", "y")}
    required |= {role: [name] for role, name in settings.named.items()}
    header = find_header(source, required, layout.names)
    columns = settings.choose_columns(header, layout.names)
    if "x" not in columns or "y" not in columns:
        raise UserError(f"--columns leaves {source.path} with no column for x or y")
    numeric = [role for role in columns if role not in LABELS]
    rows = {header.find_given(name): value for name, value in settings.rows.items()}
    return read_table(source, Selection(header, columns, numeric, rows, verbatim=is_ours))


def read_about(path: PathLike) -> dict[str, Any]:
    """What the companion of the table at `path` holds: fields of `Scanpaths`, and the number of `fixations`."""
    document = read_document(companion(path), "scanpaths", VERSION)
    with reading(companion(path)):
        about = {name: document[name] for name in ("units", "origin", "device", "detector", "notes")}
        about["screen"] = Screen(**document["screen"]) if document["screen"] else None
        about["mazes"] = {name: maze_from_json(maze) for name, maze in document["mazes"].items()}
        about["fixations"] = int(document.get("fixations", 0))
        # Version 1 has no scale. Mazes that were shown on a lab's screen could have had any.
        unstated_scale = None if about["screen"] else PIXELS_PER_DEGREE
        about["maze_px_per_degree"] = document.get("maze_px_per_degree", unstated_scale)
    return about


def _check_whole(path: Path, rows: int, rows_written: int | None) -> None:
    if rows_written and rows < rows_written:
        raise UserError(
            f"{path} is cut short: it has {rows:,} of the {rows_written:,} fixations that were written. "
            f'If you removed the rest on purpose, remove "fixations" from {companion(path).name} too'
        )


def _about_foreign(layout: FixationLayout) -> dict[str, Any]:
    about: dict[str, Any] = {"units": layout.units, "origin": layout.origin, "device": layout.device}
    if layout.device != "unknown":
        about["detector"] = {"name": "tracker"}
    return about
