"""Tobii Pro Lab's data export."""

import re

from maze_gaze_env.scanpaths.columns import LABELS
from maze_gaze_env.trackers.reading.layout import COMBINED, Gaze, Lost, OwnFixations, SampleLayout
from maze_gaze_env.trackers.reading.sample_table import SampleFormat

# What follows a header, best first. DACS is the display's coordinates. MCS is the media's, which need not fill it.
_UNITS = {
    " [DACS px]": "screen_px",
    "": "screen_px",
    " [MCS norm]": "media_fraction",
    " [MCS px]": "media_px",
    " [DACS mm]": "mm",
}


def _gaze(suffix: str, units: str) -> list[Gaze]:
    """An eye's validity says nothing of the combined gaze."""
    combined = Gaze(COMBINED, [f"Gaze point X{suffix}"], [f"Gaze point Y{suffix}"], units=units)
    eyes = [
        Gaze(eye, [f"Gaze point {eye} X{suffix}"], [f"Gaze point {eye} Y{suffix}"], [f"Validity {eye}"], units)
        for eye in ("left", "right")
    ]
    return [combined, *eyes]


def _fixations(x: list[str], y: list[str], units: str) -> OwnFixations:
    return OwnFixations(
        marked_by=["Eye movement type"],
        marks=["fixation"],
        number=["Eye movement type index"],
        x=x,
        y=y,
        units=units,
        duration=["Gaze event duration", "Eye movement event duration"],
    )


FORMAT = SampleFormat(
    name="tobii-pro-lab",
    title="a Tobii Pro Lab export",
    known_by=[
        "Recording timestamp",
        re.compile(r"(Gaze|Fixation) point( left| right)? X( *[\[(].*)?", re.IGNORECASE),
    ],
    layout=SampleLayout(
        device="Tobii",
        time=["Recording timestamp"],
        gaze=[gaze for suffix, units in _UNITS.items() for gaze in _gaze(suffix, units)],
        origin="top_left",
        lost=Lost(codes=["invalid"]),
        labels={
            "subject": ["Participant name", *LABELS["subject"]],
            "block": ["Recording name"],
            "trial": LABELS["trial"],
            "stimulus": ["Presented Stimulus name", "Presented Media name", *LABELS["stimulus"]],
        },
        sample_rows={"Sensor": "Eye Tracker"},
        own_fixations=[
            *(
                _fixations([f"Fixation point X{suffix}"], [f"Fixation point Y{suffix}"], units)
                for suffix, units in _UNITS.items()
            ),
            _fixations([], [], "unknown"),
        ],
        screen_columns={
            "screen_width": ["Recording resolution width"],
            "screen_height": ["Recording resolution height"],
        },
        message=lambda header: header.find("Event"),
    ),
)
