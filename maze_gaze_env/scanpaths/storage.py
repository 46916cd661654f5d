"""Fixation tables: our CSV with its JSON companion, and other programs' tables."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import polars as pl

from maze_gaze_env.files import PathLike, read_document, reading, refuse_existing, write_document
from maze_gaze_env.mazes.storage import maze_from_json, maze_to_json
from maze_gaze_env.scanpaths.columns import LABELS, seconds_per_unit, with_mapping, with_units
from maze_gaze_env.scanpaths.record import SCHEMA, Scanpaths, Screen
from maze_gaze_env.scanpaths.tables import Names, Table, plain, read_table, write_table

VERSION = 1

FIXATION_COLUMNS: Names = {
    **LABELS,
    "index": ["index", "CURRENT_FIX_INDEX"],
    "x": ["x", "CURRENT_FIX_X", "fix x"],
    "y": ["y", "CURRENT_FIX_Y", "fix y"],
    "onset": [*with_units("onset"), "CURRENT_FIX_START"],
    "duration": [*with_units("duration"), "fixdur", "CURRENT_FIX_DURATION"],
}
_TRIAL = ["subject", "trial", "stimulus"]


def companion(path: PathLike) -> Path:
    return Path(path).with_suffix(".json")


def refuse_existing_scanpaths(path: PathLike) -> None:
    if Path(path).suffix.lower() != ".csv":
        raise ValueError(f"scanpaths are saved as CSV, so {path} should end in .csv")
    refuse_existing(path)
    refuse_existing(companion(path))


def write_scanpaths(scanpaths: Scanpaths, path: PathLike, *, overwrite: bool = False) -> None:
    """Write a CSV, and beside it a JSON file of the same name with units, geometry and mazes."""
    if not overwrite:
        refuse_existing_scanpaths(path)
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
    fixations = _fixations(table if companion(path).exists() else table.tidied(*LABELS), time_unit)
    about = read_about(path) if companion(path).exists() else _about_foreign(table)
    if len(lost := fixations.filter(pl.col("x").is_null() | pl.col("y").is_null())):
        reason = pl.format("{} fixation(s) with no position", pl.len()).alias("reason")
        excluded = lost.group_by("subject", "trial", maintain_order=True).agg(reason).to_dicts()
        about["notes"] = {**about.get("notes", {}), "excluded": excluded}
    fixations = fixations.drop_nulls(["x", "y"])
    fixations = fixations.with_columns(pl.col("index").rank("ordinal").over(_TRIAL) - 1)
    return Scanpaths(fixations.select(list(SCHEMA)).cast(pl.Schema(SCHEMA)), **about)


def read_about(path: PathLike) -> dict[str, Any]:
    """The fields of `Scanpaths` that the companion of the table at `path` holds."""
    document = read_document(companion(path), "scanpaths", VERSION)
    with reading(companion(path)):
        return {name: document[name] for name in ("units", "origin", "device", "detector", "notes")} | {
            "screen": document["screen"] and Screen(**document["screen"]),
            "mazes": {name: maze_from_json(maze) for name, maze in document["mazes"].items()},
        }


def concatenate(parts: Sequence[Scanpaths]) -> Scanpaths:
    """Join scanpaths that share their units, and no trial."""
    for name in ("units", "origin"):
        if len(found := {getattr(part, name) for part in parts}) > 1:
            raise ValueError(f"the files differ in {name} ({', '.join(sorted(found))}): convert them first")
    mazes: dict[str, Any] = {}
    for part in parts:
        for name, maze in part.mazes.items():
            if mazes.setdefault(name, maze) != maze:
                raise ValueError(f"the stimulus {name!r} is a different maze in different files")
    fixations = pl.concat(part.fixations for part in parts)
    if len(twice := fixations.filter(pl.struct(*_TRIAL, "index").is_duplicated())):
        raise ValueError("subject {!r} has trial {!r} in more than one file".format(*twice.row(0)))
    detectors = [part.detector for part in parts]
    notes = {name: value for part in parts for name, value in part.notes.items()}
    return replace(
        parts[0],
        fixations=fixations,
        mazes=mazes,
        screen=parts[0].screen if len({part.screen for part in parts}) == 1 else None,
        device=", ".join(dict.fromkeys(part.device for part in parts)),
        detector=detectors[0] if detectors.count(detectors[0]) == len(parts) else {"name": "mixed", "each": detectors},
        notes=notes | {"excluded": [row for part in parts for row in part.notes.get("excluded", [])]},
    )


def _fixations(table: Table, time_unit: str | None) -> pl.DataFrame:
    rows = table.numbers("index", "x", "y", "onset", "duration")
    rows = rows.with_columns(table.labels(role) for role in _TRIAL if role in table)
    if "duration" in table:
        table.refuse("duration", rows["duration"] < 0, "is negative")
    for role in ("onset", "duration"):
        seconds = pl.lit(None)
        if role in table and rows[role].is_not_null().any():
            unit = seconds_per_unit(table, role, time_unit)
            seconds = pl.col(role) if unit == 1 else (pl.col(role) * unit).round(9)
        rows = rows.with_columns(seconds.alias(f"{role}_s"))
    if "subject" not in table:
        rows = rows.with_columns(subject=pl.lit(table.path.stem))
    if "stimulus" not in table:
        rows = rows.with_columns(stimulus=pl.col("trial") if "trial" in table else pl.lit(table.path.stem))
    if "trial" not in table:  # each unbroken run of rows is a trial
        rows = rows.with_columns(run=pl.struct("subject", "stimulus").rle_id())
        rows = rows.with_columns(trial=pl.col("run").rank("dense").over("subject").cast(pl.String))
    if "index" not in table:
        timed = rows["onset_s"].is_not_null().all()
        return rows.with_columns(index=pl.col("onset_s") if timed else table.cells["line"])
    placed = rows["x"].is_not_null()
    table.refuse("index", placed & rows["index"].is_null(), "is empty")
    table.refuse(
        "index",
        placed & ~rows.select(pl.struct(*_TRIAL, "index").is_first_distinct()).to_series(),
        "is repeated in its trial",
    )
    return rows


def _about_foreign(table: Table) -> dict[str, Any]:
    if plain(table.headers["x"]) == "currentfixx":
        return {"units": "screen_px", "origin": "top_left", "device": "EyeLink", "detector": {"name": "tracker"}}
    return {"units": "unknown", "origin": "unknown"}
