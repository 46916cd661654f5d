"""SMI's samples, from the IDF Converter or BeGaze."""

import re
from collections.abc import Sequence

from maze_gaze_env.scanpaths import Screen
from maze_gaze_env.scanpaths.headers import Column, Header
from maze_gaze_env.trackers.reading.layout import COMBINED, Gaze, Lost, OwnFixations, Preamble, SampleLayout
from maze_gaze_env.trackers.reading.sample_table import SampleFormat

_MM_PER_CM = 10
_MESSAGE_PLACE = 3  # a MSG row has its text after its time, type and trial, under whichever header


def _preamble(lines: Sequence[str]) -> Preamble:
    stated = {}
    for line in lines:
        name, _, value = line.lstrip('"# ').partition(":")
        stated[name.lower()] = value.strip('\t ,;|"')
    subject = stated.get("subject", "")
    return Preamble(subject=subject if subject else None, screen=_screen(stated))


def _screen(stated: dict[str, str]) -> Screen | None:
    def numbers(name: str) -> list[float]:
        found = (float(number) for number in re.findall(r"\d+(?:\.\d+)?", stated.get(name, "")))
        return [number for number in found if number > 0]

    pixels = numbers("calibration area")
    size_mm = numbers("stimulus dimension [mm]")
    distance_mm = numbers("head distance [mm]")
    if len(pixels) != 2:
        return None
    width, height = map(round, pixels)
    if not size_mm or not distance_mm:
        return Screen(width, height)
    return Screen(width, height, size_mm[0] / _MM_PER_CM, distance_mm[0] / _MM_PER_CM)


def _message(header: Header) -> Column:
    return Column(_MESSAGE_PLACE, "the message")


def _gaze(eye: str, letter: str) -> Gaze:
    return Gaze(eye, [f"{letter} POR X"], [f"{letter} POR Y"], units="screen_px")


FORMAT = SampleFormat(
    name="smi",
    title="SMI samples",
    known_by=["Time", "Type", re.compile(r"[LRB] POR X.*", re.IGNORECASE)],
    layout=SampleLayout(
        device="SMI",
        time=["Time"],
        time_unit="us",
        gaze=[_gaze("left", "L"), _gaze("right", "R"), _gaze(COMBINED, "B")],
        origin="top_left",
        lost=Lost(at=[(0, 0)]),
        sample_rows={"Type": "SMP"},
        own_fixations=[OwnFixations(marked_by=["B Event Info", "L Event Info", "R Event Info"], marks=["fixation"])],
        message=_message,
        preamble=_preamble,
    ),
)
