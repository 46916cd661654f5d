"""Read a table with a row for each fixation."""

from maze_gaze_env.scanpaths.fixation_layouts import FixationLayout
from maze_gaze_env.scanpaths.storage import read_fixation_file
from maze_gaze_env.scanpaths.table_sources import TableSource
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.recording import Block, Finding, Fixations, Recording, Segment
from maze_gaze_env.trackers.settings import LOST_FLAGS, MESSAGE_FLAGS, ImportSettings


def read_fixations(source: TableSource, layout: FixationLayout, settings: ImportSettings) -> Recording:
    settings.refuse((*LOST_FLAGS, *MESSAGE_FLAGS, "cut_fixations"), source.path, "a table of fixations")
    if settings.eye != "both":
        raise UserError(f"--eye has no effect on {source.path}, a table of fixations: choose with --rows HEADER VALUE")
    file = read_fixation_file(source, layout, settings)
    scanpaths = file.scanpaths
    segments = []
    for trial in scanpaths:
        block = Block(fixations=Fixations(trial.onset_s, trial.duration_s, trial.xy), screen=scanpaths.screen)
        segments.append(Segment(trial.subject, trial.trial, trial.stimulus, [block]))
    findings = [
        Finding(count, "fixation", "with no position", subject, trial) for subject, trial, count in file.unplaced
    ]
    findings.append(Finding(file.rows_not_asked_for, "row", "other than --rows asks for"))
    units = scanpaths.units
    if units == "unknown" and file.header_unit is not None:
        units = file.header_unit
    return Recording(
        segments,
        [block for segment in segments for block in segment.blocks],
        units,
        scanpaths.origin,
        scanpaths.device,
        findings,
        is_cut=True,
        detector=scanpaths.detector,
        mazes=scanpaths.mazes,
        notes=scanpaths.notes,
        maze_px_per_degree=scanpaths.maze_px_per_degree,
    )
