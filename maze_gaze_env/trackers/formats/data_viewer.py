"""SR Research Data Viewer's fixation reports. `read_scanpaths` takes them too, so the layout lives beside it."""

from maze_gaze_env.scanpaths.fixation_layouts import DATA_VIEWER
from maze_gaze_env.scanpaths.headers import Name
from maze_gaze_env.scanpaths.table_sources import TableSource
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.reading.base import Format
from maze_gaze_env.trackers.reading.fixation_table import read_fixations
from maze_gaze_env.trackers.recording import Recording
from maze_gaze_env.trackers.settings import ImportSettings

_OTHER_REPORTS = ["CURRENT_SAC_START_X", "CURRENT_SAC_AMPLITUDE", "IA_ID", "IA_LABEL", "CURRENT_MSG_TEXT"]


class DataViewer(Format):
    def recognises(self, source: TableSource, settings: ImportSettings) -> bool:
        if _has(source, *DATA_VIEWER.names["x"]):
            return "time" not in settings.named
        is_report = _has(source, "RECORDING_SESSION_LABEL") and _has(source, "CURRENT_FIX_DURATION", *_OTHER_REPORTS)
        return is_report and not _has(source, "x") and "x" not in settings.named

    def read(self, source: TableSource, settings: ImportSettings) -> Recording:
        if not _has(source, *DATA_VIEWER.names["x"]) and "x" not in settings.named:
            raise UserError(
                f"{source.path} has no CURRENT_FIX_X. Of Data Viewer's reports, maze-gaze reads those of samples, "
                "and those of fixations with CURRENT_FIX_X and CURRENT_FIX_Y"
            )
        return read_fixations(source, DATA_VIEWER, settings)


FORMAT = DataViewer(name="data-viewer", title="a Data Viewer fixation report")


def _has(source: TableSource, *names: Name) -> bool:
    return any(header.has(*names) for header in source.headers)
