"""Read a table with a row for each fixation."""

from collections.abc import Iterator

import polars as pl

from maze_gaze_env.scanpaths.fixation_layouts import FixationLayout
from maze_gaze_env.scanpaths.record import TRIAL_KEY, Screen
from maze_gaze_env.scanpaths.storage import read_fixation_file
from maze_gaze_env.scanpaths.table_sources import TableSource
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.reading.row_trials import stretches
from maze_gaze_env.trackers.recording import Block, Finding, Fixations, Recording, Segment
from maze_gaze_env.trackers.settings import LOST_FLAGS, MESSAGE_FLAGS, ImportSettings


def read_fixations(source: TableSource, layout: FixationLayout, settings: ImportSettings) -> Recording:
    settings.refuse((*LOST_FLAGS, *MESSAGE_FLAGS, "cut_fixations"), source.path, "a table of fixations")
    if settings.eye != "both":
        raise UserError(f"--eye has no effect on {source.path}, a table of fixations: choose with --rows HEADER VALUE")
    file = read_fixation_file(source, layout, settings)
    about = file.about
    segments = list(_segments(file.rows, about.screen))
    findings = [
        Finding(count, "fixation", "with no position", subject, trial) for subject, trial, count in file.unplaced
    ]
    findings.append(Finding(file.rows_not_asked_for, "row", "other than --rows asks for"))
    units = about.units
    if units == "unknown" and file.header_unit is not None:
        units = file.header_unit
    return Recording(
        segments,
        [block for segment in segments for block in segment.blocks],
        units,
        about.origin,
        about.device,
        findings,
        is_cut=True,
        detector=about.detector,
        mazes=about.mazes,
        notes=about.notes,
        maze_px_per_degree=about.maze_px_per_degree,
    )


def _segments(rows: pl.DataFrame, screen: Screen | None) -> Iterator[Segment]:
    is_first = rows["index"] == 0
    trials = stretches(is_first.arg_true().to_numpy(), len(rows))
    onset = rows["onset_s"].to_numpy()
    duration = rows["duration_s"].to_numpy()
    xy = rows.select("x", "y").to_numpy()
    for (subject, trial, stimulus), own in zip(rows.select(TRIAL_KEY).filter(is_first).rows(), trials, strict=True):
        block = Block(fixations=Fixations(onset[own], duration[own], xy[own]), screen=screen)
        yield Segment(subject, trial, stimulus, [block])
