"""Tables with a row for each fixation: Data Viewer's reports, SceneWalk's corpora, our own."""

from pathlib import Path

import polars as pl

from maze_gaze_env.scanpaths.storage import FIXATION_COLUMNS, read_scanpaths
from maze_gaze_env.scanpaths.tables import NoHeader
from maze_gaze_env.trackers.recording import ImportSettings, Recording, Segment


def read(path: Path, settings: ImportSettings) -> Recording | None:
    """The last resort among the formats, so it also says what a table lacks."""
    columns = {role: header for role, header in settings.columns.items() if role in FIXATION_COLUMNS}
    try:
        scanpaths = read_scanpaths(path, columns=columns, time_unit=settings.time_unit)
    except NoHeader as error:
        raise ValueError(f"{error}. Name them, as in --columns x PosX y PosY, with time too for samples") from None
    if (
        scanpaths.fixations["duration_s"].is_null().all()
        and scanpaths.units == "unknown"
        and settings.detector != "tracker"
    ):
        raise ValueError(
            f"{path} has no times or durations, so its rows could be samples or fixations. Name the column, as in "
            "--columns time Clock, or if they are fixations say --detector tracker"
        )
    trials = list(scanpaths)
    if settings.subject and scanpaths.fixations.select(pl.col("subject").eq(path.stem).all()).item():
        trials = [trial._replace(subject=settings.subject) for trial in trials]
    carried = {"detector": scanpaths.detector, "mazes": scanpaths.mazes, "notes": scanpaths.notes}
    segments = [Segment(fixations=trial) for trial in trials]
    return Recording(segments, scanpaths.units, scanpaths.origin, scanpaths.screen, scanpaths.device, carried)
