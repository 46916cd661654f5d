"""The gaze data of Tobii's Pro SDK, saved as a table."""

import re

from maze_gaze_env.trackers.reading.layout import Gaze, Lost, SampleLayout
from maze_gaze_env.trackers.reading.sample_table import SampleFormat

_FIRST_OF_PAIR = r"^[(\[]?\s*([^\s,]+)[,\s]+[^\s,]+?\s*[)\]]?$"  # as in (0.2, 0.3)
_SECOND_OF_PAIR = r"^[(\[]?\s*[^\s,]+[,\s]+([^\s,]+?)\s*[)\]]?$"


def _paired(eye: str) -> Gaze:
    point = [f"{eye}_gaze_point_on_display_area"]
    validity = [f"{eye}_gaze_point_validity"]
    return Gaze(eye, point, point, validity, "screen_fraction", parts=(_FIRST_OF_PAIR, _SECOND_OF_PAIR))


def _split(eye: str) -> Gaze:
    point = f"{eye}_gaze_point_on_display_area"
    validity = [f"{eye}_gaze_point_validity", f"{eye}_gaze_point_valid"]
    return Gaze(eye, [f"{point}_x"], [f"{point}_y"], validity, "screen_fraction")


FORMAT = SampleFormat(
    name="tobii-sdk",
    title="Tobii Pro SDK data",
    known_by=[re.compile(r"(left|right).?gaze.?point.?on.?display.?area(.?x)?", re.IGNORECASE)],
    layout=SampleLayout(
        device="Tobii",
        time=["device_time_stamp", "system_time_stamp"],
        time_unit="us",
        gaze=[_paired("left"), _paired("right"), _split("left"), _split("right")],
        origin="top_left",
        lost=Lost(codes=["0", "false"]),
    ),
)
