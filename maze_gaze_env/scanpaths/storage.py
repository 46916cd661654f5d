"""Fixation tables: our CSV with its JSON companion, and other programs' tables."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from maze_gaze_env.mazes.storage import maze_from_json, maze_to_json
from maze_gaze_env.scanpaths.columns import LABELS, with_mapping
from maze_gaze_env.scanpaths.fixation_rows import FIXATION_COLUMNS, fixation_rows
from maze_gaze_env.scanpaths.record import SCHEMA, TRIAL_KEY, Scanpaths, Screen, concatenate
from maze_gaze_env.scanpaths.table_files import read_table, write_table
from maze_gaze_env.scanpaths.tables import Table, plain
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
    except (OSError, ValueError):
        check_output(companion(path))


def write_scanpaths(scanpaths: Scanpaths, path: PathLike, *, overwrite: bool = False) -> None:
    """Write a CSV, and beside it a JSON file of the same name with units, geometry and mazes."""
    check_scanpaths_output(path, overwrite)
    about = {
        "fixations": len(scanpaths.fixations),
        "units": scanpaths.units,
        "maze_px_per_degree": scanpaths.maze_px_per_degree if scanpaths.units == "maze_px" else None,
        "origin": scanpaths.origin,
        "screen": scanpaths.screen and asdict(scanpaths.screen),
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
    path: PathLike, *, columns: Mapping[str, str] | None = None, time_unit: str | None = None
) -> Scanpaths:
    """Read a fixation table, or every `.csv` in a folder. Without a JSON companion, units are "unknown".

    `columns` names the header for a role, as in `{"x": "PosX"}`. `time_unit` is for headers that state none.
    """
    path = Path(path)
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if file.suffix.lower() == ".csv")
        if not files:
            raise UserError(f"{path} holds no .csv file of fixations")
        return concatenate([read_scanpaths(file, columns=columns, time_unit=time_unit) for file in files])

    table = read_table(path, with_mapping(FIXATION_COLUMNS, columns), ["x", "y", *(columns or {})])
    try:
        about = read_about(path)
    except (FileNotFoundError, OtherFormat):  # a .json of the same name may be another program's
        about, table = _about_foreign(table), table.tidied(*LABELS)
    _check_whole(path, len(table.cells), about.pop("fixations", None))
    fixations = fixation_rows(table, time_unit)
    if len(lost := fixations.filter(pl.col("x").is_null() | pl.col("y").is_null())):
        reason = pl.format("{} fixation(s) with no position", pl.len()).alias("reason")
        excluded = lost.group_by("subject", "trial", maintain_order=True).agg(reason).to_dicts()
        about["notes"] = {**about.get("notes", {}), "excluded": excluded}
    fixations = fixations.drop_nulls(["x", "y"])
    fixations = fixations.with_columns(pl.col("index").rank("ordinal").over(TRIAL_KEY) - 1)
    return Scanpaths(fixations.select(list(SCHEMA)).cast(pl.Schema(SCHEMA)), **about)


def read_about(path: PathLike) -> dict[str, Any]:
    """What the companion of the table at `path` holds: fields of `Scanpaths`, and the number of `fixations`."""
    document = read_document(companion(path), "scanpaths", VERSION)
    with reading(companion(path)):
        about = {name: document[name] for name in ("units", "origin", "device", "detector", "notes")}
        about["screen"] = Screen(**document["screen"]) if document["screen"] else None
        about["mazes"] = {name: maze_from_json(maze) for name, maze in document["mazes"].items()}
        about["fixations"] = int(document.get("fixations") or 0)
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


def _about_foreign(table: Table) -> dict[str, Any]:
    if plain(table.headers["x"]) == "currentfixx":
        return {"units": "screen_px", "origin": "top_left", "device": "EyeLink", "detector": {"name": "tracker"}}
    return {"units": "unknown", "origin": "unknown"}
