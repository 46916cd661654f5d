"""Tables with a row for each sample, such as Tobii's."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from maze_gaze_env.scanpaths.columns import LABELS, seconds_per_unit, with_mapping, with_units
from maze_gaze_env.scanpaths.detection import Trace
from maze_gaze_env.scanpaths.fixation_rows import FIXATION_COLUMNS
from maze_gaze_env.scanpaths.table_files import NoHeader, read_table
from maze_gaze_env.scanpaths.tables import Names, Table, plain
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.recording import ImportSettings, Recording, Segment

# `x` and `y` are the only eye, or the left one.
SAMPLE_COLUMNS: Names = {
    **LABELS,
    "time": ["RelTimestamp", *with_units("time", "timestamp", "recording timestamp", "t")],
    "x": ["LGazePos2dx", "gaze point left x", "left x", "x left", "gaze point x", "gaze x", "x"],
    "y": ["LGazePos2dy", "gaze point left y", "left y", "y left", "gaze point y", "gaze y", "y"],
    "validity": ["LValidity", "validity left", "validity"],
    "right_x": ["RGazePos2dx", "gaze point right x", "right x", "x right"],
    "right_y": ["RGazePos2dy", "gaze point right y", "right y", "y right"],
    "right_validity": ["RValidity", "validity right"],
    "duration": FIXATION_COLUMNS["duration"],  # only to tell a table of fixations
}
_RATES = (20, 5000)  # Hz: outside these, the time unit is wrong
_LOST = ["2", "3", "4", "invalid", "false"]  # Tobii's codes 0 and 1 are good


def read(path: Path, settings: ImportSettings) -> Recording | None:
    if {"duration", "onset", "index"} & set(settings.columns):
        return None
    try:
        table = read_table(path, with_mapping(SAMPLE_COLUMNS, settings.columns), ["time", "x", "y", *settings.columns])
    except NoHeader:
        if "time" in settings.columns:
            raise
        return None
    if "duration" in table and "time" not in settings.columns:
        return None

    segments = [Segment(trace) for trace in _traces(table.tidied(*LABELS), settings)]
    if plain(table.headers["x"]) == "lgazepos2dx":
        return Recording(segments, "screen_fraction", "top_left", device="Tobii")
    return Recording(segments)


def _traces(table: Table, settings: ImportSettings) -> Iterator[Trace]:
    numbers = table.numbers("time", "x", "y", "right_x", "right_y")
    table.refuse("time", numbers["time"].is_null(), "is empty")
    time = numbers["time"].to_numpy() * seconds_per_unit(table, "time", settings.time_unit)
    sides = {"both": ["", "right_"], "left": [""], "right": ["right_"]}[settings.eye]
    binocular = "right_x" in table and "right_y" in table
    eyes = np.stack([_eye(table, numbers, side) for side in (sides if binocular else [""])])

    for subject, trial, stimulus, rows in _trials(table, settings.subject or table.path.stem):
        if (backwards := np.diff(time[rows]) < 0).any():
            late = pl.int_range(len(time), eager=True) == int(rows[1:][backwards][0])
            table.refuse("time", late, "is earlier than the sample before. Is a trial column missing?")
        # An event may have a row of its own, with a sample's time and no gaze.
        rows = rows[np.lexsort([np.isnan(eyes[:, rows]).all((0, 2)), time[rows]])]
        rows = rows[np.r_[True, np.diff(time[rows]) > 0]]
        trace = Trace(subject, trial, stimulus, time[rows] - time[rows[0]], eyes[:, rows])
        if len(rows) > 10 and not _RATES[0] <= 1 / trace.interval <= _RATES[1]:
            rate = f"{1 / trace.interval:.3g} samples a second"
            raise UserError(f"{table.path} would have {rate}: check the unit of {table.headers['time']!r}")
        yield trace


def _trials(table: Table, only_subject: str) -> Iterator[tuple[str, str, str, np.ndarray]]:
    """Each trial's labels and rows. With no trial column, each unbroken run of rows is a trial."""
    defaults = {"subject": only_subject, "trial": "", "stimulus": ""}
    keys = table.cells.with_columns(
        **{role: pl.col(role).fill_null("(none)") if role in table else pl.lit(text) for role, text in defaults.items()}
    )
    keys = keys.with_row_index("row").with_columns(run=0 if "trial" in table else pl.struct(*LABELS).rle_id())
    groups, counts = keys.group_by(*LABELS, "run", maintain_order=True).agg("row"), Counter[str]()
    for (subject, trial, stimulus), rows in zip(groups.select(*LABELS).iter_rows(), groups["row"], strict=True):
        counts[subject] += 1
        trial = trial or str(counts[subject])
        yield subject, trial, stimulus or trial, rows.to_numpy()


def _eye(table: Table, numbers: pl.DataFrame, side: str) -> np.ndarray:
    xy = numbers.select(f"{side}x", f"{side}y").to_numpy(writable=True)
    lost = (xy == -1).all(1)
    if f"{side}validity" in table:
        codes = table.cells[f"{side}validity"].str.to_lowercase().str.replace(r"[.,]0*$", "")
        lost |= (xy == 0).all(1) | codes.is_in(_LOST).fill_null(True).to_numpy()
    xy[lost] = np.nan
    return xy
