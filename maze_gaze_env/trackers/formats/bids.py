"""Eye tracking in BIDS: a table with no header for each eye, and JSON files that describe it."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from maze_gaze_env.scanpaths import Screen
from maze_gaze_env.scanpaths.columns import SECONDS
from maze_gaze_env.scanpaths.headers import Header, unit_named
from maze_gaze_env.scanpaths.table_sources import TableSource
from maze_gaze_env.scanpaths.text_files import bare_name
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import reading
from maze_gaze_env.trackers.reading.base import Format
from maze_gaze_env.trackers.reading.layout import COMBINED, Gaze, Lost, Preamble, SampleLayout
from maze_gaze_env.trackers.reading.sample_table import read_samples
from maze_gaze_env.trackers.recording import Finding, Recording
from maze_gaze_env.trackers.settings import ImportSettings

_NAME = re.compile(r"_physio(events)?\.tsv(\.gz)?$", re.IGNORECASE)
_EYE_IN_NAME = re.compile(r"_recording-eye\d")
_LEVELS = 4  # a JSON file applies from the table's folder, its session's, its subject's or the data set's
_ORIGINS = {("top", "left"): "top_left", ("bottom", "left"): "bottom_left"}
_CM_PER_M = 100
_LARGEST_ROOM_M = 10


class Bids(Format):
    def recognises(self, source: TableSource, settings: ImportSettings) -> bool:
        return _NAME.search(source.path.name) is not None

    def recording_of(self, path: Path) -> Path:
        return path.with_name(_EYE_IN_NAME.sub("", path.name))

    def read(self, source: TableSource, settings: ImportSettings) -> Recording:
        path = source.path
        if "_physioevents" in path.name:
            raise UserError(f"{path} is BIDS' list of events, which maze-gaze does not read: give the _physio file")
        about = _described(path, "physio")
        if "Columns" not in about:
            raise UserError(f"{path} has no header, and no {bare_name(path)}.json beside it gives its Columns")
        with reading(path.with_name(f"{bare_name(path)}.json")):
            header = Header(path, [str(name) for name in about["Columns"]], line=0, separator="\t")
            shown = (_described(path, "events") | about).get("StimulusPresentation", {})
            layout = _layout(about, shown)
            preamble = _preamble(path, shown)
        if not header.has("x_coordinate") and "x" not in settings.named:
            raise UserError(f"{path} is a BIDS recording with no x_coordinate among its Columns, so it holds no gaze")
        return read_samples(source, header, layout, settings, preamble)

    def read_parts(self, sources: Sequence[TableSource], settings: ImportSettings) -> Recording:
        """The eye asked for, or the left and the right together."""
        by_eye = {_eye(_described(source.path, "physio")): source for source in sources}
        if len(by_eye) < len(sources):
            raise UserError(f"the RecordedEye of {sources[0].path} and its other eye's file do not tell them apart")
        if settings.eye in by_eye:
            used = [by_eye[settings.eye]]
        elif settings.eye == "both" and {"left", "right"} <= set(by_eye):
            used = [by_eye["left"], by_eye["right"]]
        else:
            used = [by_eye.get(COMBINED, sources[0])]
        recording, *others = (self.read(source, settings) for source in used)
        for other in others:
            recording = _both_eyes(used[0].path, recording, other)
        unused = Finding(len(sources) - len(used), "file", "of another eye")
        return replace(recording, findings=[*recording.findings, unused])


FORMAT = Bids(name="bids", title="BIDS eye tracking")


def _entities(path: Path) -> list[str]:
    """As ["sub-01", "task-look"], for sub-01_task-look_physio.tsv.gz."""
    return bare_name(path).split("_")[:-1]


def _described(path: Path, suffix: str) -> dict[str, Any]:
    """What the JSON files that apply to a table say. The nearest, and the most specific, has the last word."""
    about: dict[str, Any] = {}
    for folder in reversed(path.absolute().parents[:_LEVELS]):
        for file in sorted(folder.glob(f"*_{suffix}.json"), key=lambda file: len(file.name)):
            if set(_entities(file)) <= set(_entities(path)):
                with reading(file):
                    about |= json.loads(file.read_bytes())
    return about


def _eye(about: dict[str, Any]) -> str:
    eye = str(about.get("RecordedEye")).lower()
    return eye if eye in ("left", "right") else COMBINED


def _layout(about: dict[str, Any], shown: dict[str, Any]) -> SampleLayout:
    def unit(column: str) -> str | None:
        return unit_named(about.get(column, {}).get("Units", ""))

    units = unit("x_coordinate")
    if units == "px":
        units = "screen_px"
    return SampleLayout(
        device=str(about.get("Manufacturer", "unknown")),
        time=["timestamp"],
        time_unit=unit("timestamp") if unit("timestamp") in SECONDS else None,
        rate=float(about["SamplingFrequency"]) if "SamplingFrequency" in about else None,
        gaze=[Gaze(_eye(about), ["x_coordinate"], ["y_coordinate"], units="unknown" if units is None else units)],
        origin=_ORIGINS.get(tuple(shown.get("ScreenOrigin", ())), "unknown"),
        lost=Lost(),
    )


def _preamble(path: Path, shown: dict[str, Any]) -> Preamble:
    entities = _entities(path)
    subjects = [entity.removeprefix("sub-") for entity in entities if entity.startswith("sub-")]
    run = "_".join(entity for entity in entities if not entity.startswith(("sub-", "recording-")))
    return Preamble(next(iter(subjects), None), run if run else None, _screen(shown))


def _screen(shown: dict[str, Any]) -> Screen | None:
    """BIDS gives lengths in metres, and "n/a" for what is unknown."""
    match shown:
        case {"ScreenResolution": [width, height], "ScreenSize": [width_m, _], "ScreenDistance": distance_m} if (
            _is_metres(width_m) and _is_metres(distance_m)
        ):
            return Screen(width, height, _CM_PER_M * width_m, _CM_PER_M * distance_m)
        case {"ScreenResolution": [width, height]}:
            return Screen(width, height)
    return None


def _is_metres(length: object) -> bool:
    return isinstance(length, int | float) and 0 < length < _LARGEST_ROOM_M


def _both_eyes(path: Path, left: Recording, right: Recording) -> Recording:
    blocks = {}
    if len(left.blocks) == len(right.blocks) and left.units == right.units:
        for block, other in zip(left.blocks, right.blocks, strict=True):
            if np.array_equal(block.time, other.time):
                blocks[block] = replace(block, eyes=np.concatenate([block.eyes, other.eyes]))
    if len(blocks) < len(left.blocks):
        raise UserError(f"{path} and its other eye's file differ in their times or units: choose one with --eye")
    segments = [replace(segment, blocks=[blocks[block] for block in segment.blocks]) for segment in left.segments]
    return replace(left, segments=segments, blocks=list(blocks.values()))
