"""Read a table with a row for each sample, as its layout declares."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from maze_gaze_env.scanpaths import Screen
from maze_gaze_env.scanpaths.columns import LABELS, position_unit, seconds_per_unit
from maze_gaze_env.scanpaths.detection import any_eye_tracked
from maze_gaze_env.scanpaths.fixation_layouts import usual_time_unit
from maze_gaze_env.scanpaths.headers import Header, Name
from maze_gaze_env.scanpaths.table_files import COUNTS, read_table
from maze_gaze_env.scanpaths.table_sources import TableSource, check_one_sheet
from maze_gaze_env.scanpaths.tables import Table
from maze_gaze_env.scanpaths.text_files import bare_name
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_number
from maze_gaze_env.trackers.reading import row_trials
from maze_gaze_env.trackers.reading.base import Format
from maze_gaze_env.trackers.reading.layout import OwnFixations, Preamble, SampleLayout
from maze_gaze_env.trackers.reading.lost_gaze import read_eyes
from maze_gaze_env.trackers.reading.own_fixations import has_row_for_each_fixation, own_fixations
from maze_gaze_env.trackers.reading.sample_columns import GAZE_ROLES, SampleColumns, choose_columns, named_signal
from maze_gaze_env.trackers.reading.sampling import check_rate, sample_rows, typical_step
from maze_gaze_env.trackers.recording import PLACES, Block, Finding, Recording, Segment
from maze_gaze_env.trackers.settings import LOST_FLAGS, ImportSettings


@dataclass(frozen=True, kw_only=True)
class SampleFormat(Format):
    """A named format: the headers that identify it, and its layout."""

    known_by: Sequence[Name]  # it has all of these
    layout: SampleLayout

    def recognises(self, source: TableSource, settings: ImportSettings) -> bool:
        """Not if the user takes her gaze from other columns than this format's."""
        headers = self._headers(source)
        if not headers or {"index", "onset", "duration"} & set(settings.columns):
            return False
        return "x" not in settings.named or named_signal(headers[0], self.layout, settings.named["x"]) is not None

    def read(self, source: TableSource, settings: ImportSettings) -> Recording:
        headers = self._headers(source)
        if not headers:
            raise UserError(f"{source.path} lacks the header of the format {self.name}: leave out --format")
        check_one_sheet(headers)
        header = max(headers, key=lambda header: len(header.cells))
        return read_samples(source, header, self.layout, settings, self.layout.preamble(source.top[: header.line - 1]))

    def _headers(self, source: TableSource) -> list[Header]:
        return [header for header in source.headers if all(map(header.has, self.known_by))]


def read_samples(
    source: TableSource, header: Header, layout: SampleLayout, settings: ImportSettings, preamble: Preamble
) -> Recording:
    chosen = choose_columns(header, layout, settings)
    table, findings = _sample_rows(source, chosen, layout, settings)
    units = _units(table, chosen)
    own = chosen.own_fixations
    if own is not None and has_row_for_each_fixation(table.cells, own):
        table = table.without(*GAZE_ROLES)
        table = replace(table, cells=table.cells.with_columns(time=pl.col("fixation_start")))
    table = _in_seconds(table, layout, settings)
    eyes = None
    if "x" in table:
        eyes = read_eyes(table, layout.lost, settings)
    else:
        settings.refuse(LOST_FLAGS, source.path, "which has only fixations")
    table = table.without(*GAZE_ROLES)

    time = table.cells["time"].to_numpy()
    starts = row_trials.block_starts(table, time, layout.clock_restarts)
    subject = bare_name(source.path) if preamble.subject is None else preamble.subject
    runs = row_trials.runs_of(table, time, starts, subject)
    if preamble.trial is not None and len(runs) == 1:
        runs = [replace(runs[0], trial=preamble.trial)]
    interval = typical_step(time, None if eyes is None else any_eye_tracked(eyes))
    stretches = row_trials.stretches(starts, len(table))
    blocks = [_block(table, time, eyes, rows, interval, own, preamble) for rows in stretches]
    if eyes is not None:
        dropped = len(table) - sum(len(block.time) for block in blocks)
        check_rate(table, interval, time, eyes)
        findings.append(Finding(dropped, "row", "between samples, or with the time of another"))
    segments = list(_segments(runs, time, stretches, blocks))
    return Recording(segments, blocks, units, layout.origin, layout.device, findings)


def _sample_rows(
    source: TableSource, chosen: SampleColumns, layout: SampleLayout, settings: ImportSettings
) -> tuple[Table, list[Finding]]:
    """The rows that count, and how many do not."""
    if "time" not in chosen.selection.columns and layout.rate is None:
        raise UserError(f"{source.path} has no column for time: name it, as in --columns time Clock")
    whole = read_table(source, chosen.selection)
    has_unit = layout.time_unit is not None or settings.time_unit is not None
    if layout.rate is not None and not ("time" in whole and has_unit):
        whole = _timed_by_rate(whole, layout.rate)
    if "message" in whole:
        whole = row_trials.with_trials_from_messages(whole, settings)
    table = whole.filter(pl.col(COUNTS)) if chosen.selection.rows else whole
    wanted = " and ".join(f"{column.header} is {value}" for column, value in chosen.selection.rows.items())
    findings = [Finding(len(whole) - len(table), "row", f"other than where {wanted}")]

    gaze = [role for role in ("x", "fixation_x") if role in table]
    untimed_notes = table.cells.select(pl.all_horizontal(pl.col("time", *gaze).is_null())).to_series()
    if untimed_notes.all():
        raise UserError(f"{source.path} has no row with a time or a position")
    if untimed_notes.any():
        findings.append(Finding(int(untimed_notes.sum()), "row", "with no time and no gaze"))
        table = table.filter(~untimed_notes)
    table.refuse("time", table.cells["time"].is_null(), "is empty")
    table = row_trials.without_empty_labels(table)
    if layout.lost is None:  # a vendor's own labels are not retyped by hand
        table.check_labels(*LABELS)
    return table, findings


def _timed_by_rate(table: Table, rate: float) -> Table:
    check_number(f"the sampling rate of {table.path}", rate, 1)
    cells = table.cells.with_columns(time=(pl.col("line") - 1) / rate)
    return replace(table, cells=cells, headers={**table.headers, "time": "time_s"})


def _units(table: Table, chosen: SampleColumns) -> str:
    """The layout's, unless the header states others."""
    stated = position_unit(table) if "x" in table else None
    if stated is None or (stated == "px" and chosen.units.endswith("_px")):
        return chosen.units
    return stated


def _in_seconds(table: Table, layout: SampleLayout, settings: ImportSettings) -> Table:
    """From the first row, since a clock in nanoseconds leaves a float few digits."""
    usual = layout.time_unit
    if usual is None:
        usual = usual_time_unit(table.headers["time"])
    unit = seconds_per_unit(table, {"time": usual}, settings)["time"]
    zero = table.cells["time"][0]
    cells = table.cells.clone()
    for role in ("time", "fixation_start"):
        if role in table:
            seconds = np.empty(len(table))
            table.copy_into(seconds, role)
            seconds -= zero
            seconds *= unit
            cells.replace_column(cells.get_column_index(role), pl.Series(role, seconds.round(PLACES, out=seconds)))
    return replace(table, cells=cells, unshown=("time",))


def _block(
    table: Table,
    time: np.ndarray,
    eyes: np.ndarray | None,
    rows: slice,
    interval: float,
    own: OwnFixations | None,
    preamble: Preamble,
) -> Block:
    cells = table.cells[rows]
    block = Block(screen=_screen(cells, preamble))
    if eyes is not None:
        eyes = eyes[:, rows]
        kept = sample_rows(time[rows], any_eye_tracked(eyes), interval)
        block = replace(block, time=time[rows][kept], eyes=eyes[:, kept])
    if own is None:
        return block
    has_samples = eyes is not None or not has_row_for_each_fixation(table.cells, own)
    found = own_fixations(cells, own, eyes, interval if has_samples else None)
    onset = np.maximum(found.onset, time[rows.start])  # the first may have begun before the export does
    return replace(block, fixations=replace(found, onset=onset, duration=(found.end - onset).round(PLACES)))


def _screen(cells: pl.DataFrame, preamble: Preamble) -> Screen | None:
    if "screen_width" not in cells or "screen_height" not in cells:
        return preamble.screen
    sizes = cells.select("screen_width", "screen_height").filter(pl.all_horizontal(pl.all() > 0))
    if sizes.is_empty():
        return preamble.screen
    width, height = sizes.row(0)
    return Screen(round(width), round(height))


def _segments(
    runs: Sequence[row_trials.Run], time: np.ndarray, stretches: Sequence[slice], blocks: Sequence[Block]
) -> Iterator[Segment]:
    """A trial lasts until the next row, or if it ends its block, for ever."""
    for run in runs:
        number = bisect_right(stretches, run.first, key=lambda rows: rows.start) - 1
        end = time[run.stop] if run.stop < stretches[number].stop else np.inf
        trial = str(run.trial)
        stimulus = trial if run.stimulus is None else run.stimulus
        yield Segment(run.subject, trial, stimulus, [blocks[number]], float(time[run.first]), float(end))
