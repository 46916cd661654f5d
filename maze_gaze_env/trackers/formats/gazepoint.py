"""Gazepoint Analysis' exports: all gaze, or only its fixations."""

import re

from maze_gaze_env.scanpaths.columns import LABELS
from maze_gaze_env.trackers.reading.layout import COMBINED, Gaze, Lost, OwnFixations, SampleLayout
from maze_gaze_env.trackers.reading.sample_table import SampleFormat

FORMAT = SampleFormat(
    name="gazepoint",
    title="a Gazepoint export",
    known_by=[re.compile(r"[BF]POGX", re.IGNORECASE)],
    layout=SampleLayout(
        device="Gazepoint",
        time=[re.compile(r"TIME *\(.*\)", re.IGNORECASE), "TIME"],
        time_unit="s",
        clock_restarts=True,
        gaze=[
            Gaze(COMBINED, ["BPOGX"], ["BPOGY"], ["BPOGV"], "screen_fraction"),
            Gaze("left", ["LPOGX"], ["LPOGY"], ["LPOGV"], "screen_fraction"),
            Gaze("right", ["RPOGX"], ["RPOGY"], ["RPOGV"], "screen_fraction"),
        ],
        origin="top_left",
        lost=Lost(codes=["0"], at_any_position=True),
        labels={**LABELS, "stimulus": ["MEDIA_NAME", *LABELS["stimulus"]]},
        own_fixations=[
            OwnFixations(
                marked_by=["FPOGV"],
                marks=["1"],
                number=["FPOGID"],
                x=["FPOGX"],
                y=["FPOGY"],
                units="screen_fraction",
                start=["FPOGS"],
                duration=["FPOGD"],
                duration_unit="s",
            )
        ],
        message=lambda header: header.find("USER"),
    ),
)
