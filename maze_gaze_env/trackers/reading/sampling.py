"""The rate of a table's samples, and the rows among them that are no samples."""

import numpy as np

from maze_gaze_env.scanpaths.detection import any_eye_tracked
from maze_gaze_env.scanpaths.tables import Table
from maze_gaze_env.support.errors import UserError

_RATES = (20, 5000)  # Hz: outside these, the time unit is wrong
_NEIGHBOURS = 1.5  # sampling intervals: samples no further apart than this have none lost between them
_MOST_REPEATED = 0.25  # of the rows with gaze
_COARSEST_CLOCK_S = 0.0011  # a clock in whole milliseconds repeats itself above 1000 Hz
_STEPS_MEASURED = 1_000_000


def typical_step(time: np.ndarray, tracked: np.ndarray | None) -> float:
    """Seconds between the rows that have gaze, or 0 if there are too few."""
    time = time[:_STEPS_MEASURED]
    if tracked is not None and tracked[:_STEPS_MEASURED].sum() > 1:
        time = time[tracked[:_STEPS_MEASURED]]
    steps = np.diff(time)
    steps = steps[steps > 0]
    if len(steps) == 0:
        return 0.0
    return float(np.median(steps))


def check_rate(table: Table, interval: float, time: np.ndarray, eyes: np.ndarray) -> None:
    header = table.headers["time"]
    slowest, fastest = _RATES
    if interval > 0 and not slowest <= 1 / interval <= fastest:
        raise UserError(
            f"{table.path} would have {1 / interval:.3g} samples a second: check the unit of {header!r}. "
            "If its rows are fixations, name their onset and duration with --columns, and no time"
        )
    tracked = any_eye_tracked(eyes)
    repeated = np.count_nonzero(tracked[1:] & tracked[:-1] & (time[1:] == time[:-1]))
    if repeated > _MOST_REPEATED * tracked.sum() and not 0 < interval <= _COARSEST_CLOCK_S:
        raise UserError(
            f"in {table.path}, {repeated:,} rows of gaze repeat the {header!r} before them. "
            "If each eye or sensor has its own rows, choose one with --rows HEADER VALUE. If times were rounded, "
            "export them again"
        )


def sample_rows(time: np.ndarray, tracked: np.ndarray, interval: float) -> np.ndarray | slice:
    """Which of a block's rows are samples.

    An event may have a row of its own, with no gaze. It is no lost sample if it shares a sample's time,
    or if the samples on either side of it are neighbours.
    """
    keep = np.ones(len(time), bool)
    if tracked.any() and not tracked.all():
        tracked_rows = np.flatnonzero(tracked)
        empty_rows = np.flatnonzero(~tracked)
        following = np.searchsorted(tracked_rows, empty_rows)
        before = time[tracked_rows[np.maximum(following - 1, 0)]]
        after = time[tracked_rows[np.minimum(following, len(tracked_rows) - 1)]]
        is_inside = (following > 0) & (following < len(tracked_rows))
        between_neighbours = is_inside & (after - before <= _NEIGHBOURS * interval)
        keep[empty_rows] = ~between_neighbours & (time[empty_rows] != before) & (time[empty_rows] != after)
    kept_times = time[keep]
    keep[keep] = np.r_[True, kept_times[1:] > kept_times[:-1]]
    if keep.all():
        return slice(None)  # which copies nothing
    return keep
