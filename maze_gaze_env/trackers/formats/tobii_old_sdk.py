"""The gaze data of Tobii's older Analytics SDK, whose validity runs from 0, the best, to 4."""

from maze_gaze_env.trackers.reading.layout import Gaze, Lost, SampleLayout
from maze_gaze_env.trackers.reading.lost_gaze import OLD_TOBII_LOST
from maze_gaze_env.trackers.reading.sample_table import SampleFormat

FORMAT = SampleFormat(
    name="tobii-old-sdk",
    title="Tobii Analytics SDK data",
    known_by=["LGazePos2dx"],
    layout=SampleLayout(
        device="Tobii",
        time=["RelTimestamp", "time", "timestamp"],
        gaze=[
            Gaze("left", ["LGazePos2dx"], ["LGazePos2dy"], ["LValidity"], "screen_fraction"),
            Gaze("right", ["RGazePos2dx"], ["RGazePos2dy"], ["RValidity"], "screen_fraction"),
        ],
        origin="top_left",
        lost=Lost(codes=OLD_TOBII_LOST, at=[(-1, -1), (0, 0)]),
    ),
)
