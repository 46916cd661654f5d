"""Fixation tables: our CSV with its JSON companion, and other programs' tables."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from maze_gaze_env.files import OtherFormat, PathLike, check_output, read_document, reading, write_document
from maze_gaze_env.mazes.storage import maze_from_json, maze_to_json
from maze_gaze_env.scanpaths.columns import LABELS, with_mapping
from maze_gaze_env.scanpaths.fixation_rows import FIXATION_COLUMNS, fixation_rows
from maze_gaze_env.scanpaths.record import SCHEMA, TRIAL_KEY, Scanpaths, Screen, concatenate
from maze_gaze_env.scanpaths.table_files import read_table, write_table
from maze_gaze_env.scanpaths.tables import Table, plain

VERSION = 1


def companion(path: PathLike) -> Path:
    return Path(path).with_suffix(".json")


def check_scanpaths_output(path: PathLike, overwrite: bool = False) -> None:
    if Path(path).suffix.lower() != ".csv":
        raise ValueError(f"scanpaths are saved as CSV, so {path} should end in .csv")
    if not overwrite:
        check_output(path)
        check_output(companion(path))


def write_scanpaths(scanpaths: Scanpaths, path: PathLike, *, overwrite: bool = False) -> None:
    """Write a CSV, and beside it a JSON file of the same name with units, geometry and mazes."""
    check_scanpaths_output(path, overwrite)
    about = {
        "units": scanpaths.units,
        "origin": scanpaths.origin,
        "screen": scanpaths.screen and asdict(scanpaths.screen),
        "device": scanpaths.device,
        "detector": scanpaths.detector,
        "notes": scanpaths.notes,
        "mazes": {name: maze_to_json(maze) for name, maze in scanpaths.mazes.items()},
    }
    write_document(companion(path), "scanpaths", VERSION, about, overwrite=True, indent=None)
    write_table(scanpaths.fixations, path, overwrite=True)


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
            raise ValueError(f"{path} holds no .csv file of fixations")
        return concatenate([read_scanpaths(file, columns=columns, time_unit=time_unit) for file in files])

    table = read_table(path, with_mapping(FIXATION_COLUMNS, columns), ["x", "y", *(columns or {})])
    try:
        about = read_about(path)
    except (FileNotFoundError, OtherFormat):  # a .json of the same name may be another program's
        about, table = _about_foreign(table), table.tidied(*LABELS)
    fixations = fixation_rows(table, time_unit)
    if len(lost := fixations.filter(pl.col("x").is_null() | pl.col("y").is_null())):
        reason = pl.format("{} fixation(s) with no position", pl.len()).alias("reason")
        excluded = lost.group_by("subject", "trial", maintain_order=True).agg(reason).to_dicts()
        about["notes"] = {**about.get("notes", {}), "excluded": excluded}
    fixations = fixations.drop_nulls(["x", "y"])
    fixations = fixations.with_columns(pl.col("index").rank("ordinal").over(TRIAL_KEY) - 1)
    return Scanpaths(fixations.select(list(SCHEMA)).cast(pl.Schema(SCHEMA)), **about)


def read_about(path: PathLike) -> dict[str, Any]:
    """The fields of `Scanpaths` that the companion of the table at `path` holds."""
    document = read_document(companion(path), "scanpaths", VERSION)
    with reading(companion(path)):
        return {name: document[name] for name in ("units", "origin", "device", "detector", "notes")} | {
            "screen": document["screen"] and Screen(**document["screen"]),
            "mazes": {name: maze_from_json(maze) for name, maze in document["mazes"].items()},
        }


def _about_foreign(table: Table) -> dict[str, Any]:
    if plain(table.headers["x"]) == "currentfixx":
        return {"units": "screen_px", "origin": "top_left", "device": "EyeLink", "detector": {"name": "tracker"}}
    return {"units": "unknown", "origin": "unknown"}
