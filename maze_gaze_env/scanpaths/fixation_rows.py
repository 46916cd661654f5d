"""A table with a row for each fixation, as the columns of `Scanpaths`. What it leaves unsaid is filled in."""

import polars as pl

from maze_gaze_env.scanpaths.columns import LABELS, seconds_per_unit, with_units
from maze_gaze_env.scanpaths.record import TRIAL_KEY
from maze_gaze_env.scanpaths.tables import Names, Table

FIXATION_COLUMNS: Names = {
    **LABELS,
    "index": ["index", "CURRENT_FIX_INDEX"],
    "x": ["x", "CURRENT_FIX_X", "fix x"],
    "y": ["y", "CURRENT_FIX_Y", "fix y"],
    "onset": [*with_units("onset"), "CURRENT_FIX_START"],
    "duration": [*with_units("duration"), "fixdur", "CURRENT_FIX_DURATION"],
}


def fixation_rows(table: Table, time_unit: str | None) -> pl.DataFrame:
    """Positions may be null, and `index` only orders a trial's fixations."""
    rows = table.numbers("index", "x", "y", "onset", "duration")
    if "duration" in table:
        table.refuse("duration", rows["duration"] < 0, "is negative")
    rows = rows.with_columns(
        *(table.labels(role) for role in TRIAL_KEY if role in table),
        onset_s=_seconds(table, rows, "onset", time_unit),
        duration_s=_seconds(table, rows, "duration", time_unit),
    )
    return _ordered(table, _labelled(table, rows))


def _seconds(table: Table, rows: pl.DataFrame, role: str, time_unit: str | None) -> pl.Expr:
    if role not in table or rows[role].is_null().all():
        return pl.lit(None)
    unit = seconds_per_unit(table, role, time_unit)
    return pl.col(role) if unit == 1 else (pl.col(role) * unit).round(9)


def _labelled(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    if "subject" not in table:
        rows = rows.with_columns(subject=pl.lit(table.path.stem))
    if "stimulus" not in table:
        rows = rows.with_columns(stimulus=pl.col("trial") if "trial" in table else pl.lit(table.path.stem))
    if "trial" not in table:  # each unbroken run of rows is a trial
        rows = rows.with_columns(run=pl.struct("subject", "stimulus").rle_id())
        rows = rows.with_columns(trial=pl.col("run").rank("dense").over("subject").cast(pl.String))
    return rows


def _ordered(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    if "index" not in table:
        timed = rows["onset_s"].is_not_null().all()
        return rows.with_columns(index=pl.col("onset_s") if timed else table.cells["line"])
    placed = rows["x"].is_not_null()
    repeated = ~rows.select(pl.struct(*TRIAL_KEY, "index").is_first_distinct()).to_series()
    table.refuse("index", placed & rows["index"].is_null(), "is empty")
    table.refuse("index", placed & repeated, "is repeated in its trial")
    return rows
