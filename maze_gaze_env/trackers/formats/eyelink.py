"""EyeLink's ASC files, as `edf2asc` writes them: samples or events, one eye or two."""

import itertools
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from maze_gaze_env.scanpaths.table_sources import TableSource, TextTable
from maze_gaze_env.scanpaths.text_files import bare_name, first_bytes
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.reading.asc import AscFile, RecordingBlock, parse
from maze_gaze_env.trackers.reading.asc_trials import Span, displays_of, image_of, marked_trials
from maze_gaze_env.trackers.reading.base import Format
from maze_gaze_env.trackers.reading.messages import check_patterns_match
from maze_gaze_env.trackers.recording import PLACES, Block, Display, Finding, Fixations, Recording, Segment
from maze_gaze_env.trackers.settings import LOST_FLAGS, TABLE_FLAGS, ImportSettings

_HEAD_BYTES = 1 << 16
_OWN_LINE = re.compile(rb"^(\*\* (CONVERTED FROM|EYELINK)|MSG\s+\d|START\s+\d[\d.]*\s+(LEFT|RIGHT)|EFIX [LR]\s)", re.M)
_BARE_SAMPLE = re.compile(rb"\d[\d.]*([ \t]+[-\d.]+){3,}[ \t]+[.ICR]{3,5}\s")


class EyeLink(Format):
    def recognises(self, source: TableSource, settings: ImportSettings) -> bool:
        if not isinstance(source, TextTable):
            return False
        head = first_bytes(source.path, _HEAD_BYTES)
        if _OWN_LINE.search(head) or _BARE_SAMPLE.match(head):
            return True
        return ".asc" in map(str.lower, source.path.suffixes[-2:]) and not settings.columns

    def read(self, source: TableSource, settings: ImportSettings) -> Recording:
        path = source.path
        unused = [*TABLE_FLAGS, *LOST_FLAGS]
        if settings.time_unit == "ms":  # which is true, and may be meant for another file
            unused.remove("time_unit")
        settings.refuse(unused, path, "an ASC file, whose columns, times in ms and lost gaze are known")
        file = parse(path)
        recorded = [block for block in file.blocks if block.has_data]
        if not recorded:
            raise UserError(f"{path} has no samples or fixations: is it an ASC file from edf2asc?")
        check_patterns_match(path, [message.text for message in file.messages], settings)
        findings = [*_check_eye(path, recorded, settings.eye), *_dropped(file, settings.eye)]
        origin = _fill_coordinates(recorded)
        blocks = [_block(path, block, settings.eye) for block in recorded]
        spans = [_span(block, read) for block, read in zip(recorded, blocks, strict=True)]
        for earlier, later in itertools.pairwise(spans):
            if later.start < earlier.start:
                raise UserError(f"the clock of {path} starts again at {later.start:.0f} ms: give each session a file")
        segments = list(_segments(bare_name(path), file, blocks, spans, settings))
        if not file.declares_gaze:
            return Recording(segments, blocks, device=file.device, findings=findings)
        return Recording(segments, blocks, "screen_px", origin, file.device, findings)


FORMAT = EyeLink(name="eyelink", title="EyeLink ASC")


def _segments(
    subject: str, file: AscFile, blocks: Sequence[Block], spans: Sequence[Span], settings: ImportSettings
) -> Iterator[Segment]:
    starts = [span.start for span in spans]
    ends = [span.end for span in spans]
    for trial in marked_trials(file.messages, spans, settings):
        name = str(trial.name)
        inside = slice(bisect_left(ends, trial.start), bisect_left(starts, trial.end))
        start = max([trial.start, *starts[inside][:1]])
        displays = displays_of(trial)
        image = image_of(trial, displays, max(ends[inside], default=start))
        if not displays and trial.messages and trial.messages[0].time > start and settings.trial_start is None:
            displays = _shown_at_trial_id(trial.messages[0].time, trial.messages[0].text)
        yield Segment(
            subject,
            name,
            name if image is None else image,
            blocks[inside],
            _seconds(start),
            _seconds(trial.end),
            [replace(display, time=_seconds(display.time)) for display in displays],
        )


def _shown_at_trial_id(time: float, message: str) -> list[Display]:
    """With no other word of the display, it appears no sooner than its trial is named."""
    if message.startswith("TRIALID"):
        return [Display(time, None)]
    return []


def _seconds(ms: float) -> float:
    return float(np.round(ms / 1000, PLACES))


def _span(block: RecordingBlock, read: Block) -> Span:
    """A block with no END line lasts as long as its data."""
    if block.end is not None:
        return Span(block.start, block.end)
    last = max([_seconds(block.start), *read.time[-1:], *read.fixations.end[-1:]])
    return Span(block.start, 1000 * last)


def _fill_coordinates(blocks: Sequence[RecordingBlock]) -> str:
    """Give blocks from before any word of the screen the first that is named. Returns the file's origin."""
    stated = [block.coordinates for block in blocks if block.coordinates is not None]
    if not stated:
        return "top_left"
    for block in blocks:
        if block.coordinates is None:
            block.coordinates = stated[0]
    if all(coordinates.origin == "top_left" for coordinates in stated):
        return "top_left"
    return "unknown"


def _check_eye(path: Path, blocks: Sequence[RecordingBlock], eye: str) -> list[Finding]:
    """The tracked eye may change between blocks. Then a block with only the other eye keeps it."""
    if eye == "both":
        return []
    lacking = sum(eye not in block.eyes and eye not in block.fixations for block in blocks)
    if lacking == len(blocks):
        raise UserError(f"{path} has no {eye} eye: leave out --eye")
    return [Finding(lacking, "recording block", f"with no {eye} eye, read from the other", left_out=False)]


def _dropped(file: AscFile, eye: str) -> list[Finding]:
    unplaced = sum(int(np.isnan(_events(block, eye)).any(1).sum()) for block in file.blocks)
    return [
        Finding(file.stray_samples, "sample", "outside any recording block"),
        Finding(unplaced, "fixation", "with no position"),
    ]


def _block(path: Path, block: RecordingBlock, eye: str) -> Block:
    events = _events(block, eye)
    events = events[np.isfinite(events).all(1)]
    start, duration = (events[:, :2].T / 1000).round(PLACES)
    read = Block(
        fixations=Fixations(start, duration, events[:, 2:]),
        rate=block.rate,
        screen=block.coordinates.screen if block.coordinates else None,
        pixels_per_degree=block.pixels_per_degree,
    )
    if not block.times:
        return read
    time = np.concatenate(block.times)
    eyes = np.ascontiguousarray(np.concatenate(block.positions, axis=1))
    block.times.clear()  # an hour of them is large
    block.positions.clear()
    time[1:][time[1:] == time[:-1]] += 0.5  # at 2000 Hz, each whole millisecond may be written twice
    backwards = np.diff(time) <= 0
    if backwards.any():
        raise UserError(f"in {path}, the samples' time does not increase at {time[backwards.argmax()]:.1f} ms")
    if eye in block.eyes:
        eyes = eyes[[block.eyes.index(eye)]]
    return replace(read, time=(time / 1000).round(PLACES), eyes=eyes)


def _events(block: RecordingBlock, eye: str) -> np.ndarray:
    """Rows of start, duration, x, y. Of two eyes' fixations, those of the eye asked for or best tracked."""
    by_eye = {side: np.array(block.fixations.get(side, [])).reshape(-1, 4) for side in ("left", "right")}
    if eye in block.eyes or eye in block.fixations:
        return by_eye[eye]
    return max(by_eye.values(), key=lambda events: np.nansum(events[:, 1]))
