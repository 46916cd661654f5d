"""SR Research Data Viewer's sample reports."""

import re

from maze_gaze_env.scanpaths.fixation_layouts import DATA_VIEWER
from maze_gaze_env.trackers.reading.layout import COMBINED, Gaze, Lost, SampleLayout
from maze_gaze_env.trackers.reading.sample_table import SampleFormat

FORMAT = SampleFormat(
    name="data-viewer-samples",
    title="a Data Viewer sample report",
    known_by=["RECORDING_SESSION_LABEL", "TIMESTAMP", re.compile(r"(LEFT|RIGHT|AVERAGE)_GAZE_X", re.IGNORECASE)],
    layout=SampleLayout(
        device="EyeLink",
        time=["TIMESTAMP"],
        time_unit="ms",
        gaze=[
            Gaze("left", ["LEFT_GAZE_X"], ["LEFT_GAZE_Y"], units="screen_px"),
            Gaze("right", ["RIGHT_GAZE_X"], ["RIGHT_GAZE_Y"], units="screen_px"),
            Gaze(COMBINED, ["AVERAGE_GAZE_X"], ["AVERAGE_GAZE_Y"], units="screen_px"),
        ],
        origin="top_left",
        lost=Lost(),
        labels={role: DATA_VIEWER.names[role] for role in ("subject", "trial", "stimulus")},
        message=lambda header: header.find("SAMPLE_MESSAGE"),
    ),
)
