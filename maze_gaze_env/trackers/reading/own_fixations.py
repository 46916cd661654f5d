"""The vendor's own fixations, from the rows of samples on which they repeat."""

import numpy as np
import polars as pl

from maze_gaze_env.scanpaths.columns import SECONDS
from maze_gaze_env.scanpaths.detection import has_position
from maze_gaze_env.trackers.reading.layout import OwnFixations
from maze_gaze_env.trackers.recording import PLACES, Fixations

_LAST_SAMPLE_LASTS = 1.5  # sampling intervals at most, since their times jitter


def in_fixation(own: OwnFixations) -> pl.Expr:
    return pl.col("fixation_mark").cast(pl.String).str.to_lowercase().is_in(list(own.marks)).fill_null(False)


def has_row_for_each_fixation(rows: pl.DataFrame, own: OwnFixations) -> bool:
    """Some programs export a list of fixations under the same headers as their samples."""
    if "fixation_number" not in rows or "fixation_start" not in rows:
        return False
    numbers = rows.filter(in_fixation(own))["fixation_number"]
    return len(numbers) > len(rows) / 2 and len(numbers.rle()) == len(numbers)


def own_fixations(rows: pl.DataFrame, own: OwnFixations, eyes: np.ndarray | None, interval: float | None) -> Fixations:
    """Of one block, whose `time` and `fixation_start` are in seconds. `interval` is None if its rows are no samples."""
    rows = rows.with_columns(inside=in_fixation(own))
    if "fixation_x" in rows:
        position = [pl.col("fixation_x", "fixation_y").last()]  # where it is refined, the last row has it best
        identity = ["inside", "fixation_x", "fixation_y"]
    else:
        assert eyes is not None
        rows = rows.hstack(pl.DataFrame(_mean_gaze(eyes), ["fixation_x", "fixation_y"], orient="row").fill_nan(None))
        position = [pl.col("fixation_x", "fixation_y").mean()]
        identity = ["inside"]
    if "fixation_number" in rows:
        rows = rows.filter("inside").with_columns(fixation=pl.col("fixation_number").rle_id())
    else:
        rows = rows.with_columns(fixation=pl.struct(identity).rle_id()).filter("inside")

    start = pl.col("time").first()
    if "fixation_start" in rows:
        start = pl.min_horizontal(start, pl.col("fixation_start").last().fill_nan(None))
    found = rows.group_by("fixation", maintain_order=True).agg(
        *position, start=start, end=_end(rows, own, start, interval)
    )
    found = found.with_columns(end=pl.min_horizontal("end", pl.col("start").shift(-1)))
    found = found.drop_nulls().filter(pl.col("end") > pl.col("start"))
    onset = found["start"].to_numpy().round(PLACES)
    duration = (found["end"].to_numpy() - onset).round(PLACES)
    return Fixations(onset, duration, found.select("fixation_x", "fixation_y").to_numpy().reshape(-1, 2))


def _end(rows: pl.DataFrame, own: OwnFixations, start: pl.Expr, interval: float | None) -> pl.Expr:
    """By the vendor's duration, but no later than its rows: an export may stop in the middle of a fixation."""
    last_row = pl.col("time").last()
    if "fixation_duration" not in rows:
        return last_row if interval is None else last_row + interval
    stated = start + pl.col("fixation_duration").last() * SECONDS[own.duration_unit]
    if interval is None:
        return stated
    return pl.min_horizontal(stated, last_row + _LAST_SAMPLE_LASTS * interval)


def _mean_gaze(eyes: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.nansum(eyes, axis=0) / has_position(eyes).sum(0)[:, None]
