"""Tables with a row for each fixation: Data Viewer's reports, SceneWalk's corpora, our own."""

from pathlib import Path

from maze_gaze_env.scanpaths import read_scanpaths
from maze_gaze_env.scanpaths.fixation_rows import FIXATION_COLUMNS
from maze_gaze_env.scanpaths.table_files import NoHeader
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.recording import ImportSettings, Recording, Segment


def read(path: Path, settings: ImportSettings) -> Recording | None:
    """The last resort among the formats, so it also says what a table lacks."""
    columns = {role: header for role, header in settings.columns.items() if role in FIXATION_COLUMNS}
    try:
        scanpaths = read_scanpaths(path, columns=columns, time_unit=settings.time_unit)
    except NoHeader as error:
        raise UserError(f"{error}. Name them, as in --columns x PosX y PosY, with time too for samples") from None
    untimed = scanpaths.fixations["duration_s"].is_null().all()
    if untimed and scanpaths.units == "unknown" and settings.detector != "tracker":
        raise UserError(
            f"{path} has no times or durations, so its rows could be samples or fixations. Name the column, as in "
            "--columns time Clock, or if they are fixations say --detector tracker"
        )
    trials = list(scanpaths)
    if settings.subject and scanpaths.subjects == [path.stem]:
        trials = [trial._replace(subject=settings.subject) for trial in trials]
    about = {name: value for name, value in vars(scanpaths).items() if name != "fixations"}
    return Recording([Segment(fixations=trial) for trial in trials], **about)
