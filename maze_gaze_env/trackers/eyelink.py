"""EyeLink's ASC files, as `edf2asc` writes them: samples or events, one eye or two."""

import itertools
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.scanpaths.detection import Trace
from maze_gaze_env.trackers.asc import Block, Parser, parse
from maze_gaze_env.trackers.recording import ImportSettings, Recording, Segment

_IMAGE = r"(?i)!V\s+(?:TRIAL_VAR\s+(?:stimulus|image|maze)|IMGLOAD\s+(?:FILL|CENTER|TOP_LEFT))\s+(\S+)"


def read(path: Path, settings: ImportSettings) -> Recording | None:
    if path.suffix.lower() == ".edf":
        raise ValueError(f"{path} is an EDF file: convert it with SR Research's edf2asc, and import the .asc")
    if path.suffix.lower() != ".asc":
        return None
    parser = parse(path)
    subject = settings.subject or path.stem
    segments = list(_segments(parser, subject, settings))
    if not segments:
        raise ValueError(f"{path} has no samples or fixations: is it an ASC file from edf2asc?")
    if not parser.declared:  # a bare list of samples does not say whether they are gaze
        return Recording(segments, device=parser.device)
    return Recording(segments, "screen_px", parser.origin, parser.screen, parser.device)


class _Start(NamedTuple):
    """A message that begins a trial."""

    time: float
    name: str | None


def _segments(parser: Parser, subject: str, settings: ImportSettings) -> Iterator[Segment]:
    starts = [_Start(t, m[1] if m.groups() else None) for t, m in _matching(parser, settings.trial_start)]
    ends = [*(t for t, _ in _matching(parser, settings.trial_end or "(?!)")), np.inf]
    images = [(time, match[1]) for time, match in _matching(parser, _IMAGE)]
    start_times, image_times = [*(start.time for start in starts), np.inf], [time for time, _ in images]
    prefix = "block " * any(start.name for start in starts)  # or a number could pass for a named trial
    numbers = (f"{prefix}{i}" for i in itertools.count(1))
    blocks, previous_end, taken = [b for b in parser.blocks if b.samples or b.fixations], -np.inf, set[str]()

    for block, next_block in zip(blocks, [*(b.start for b in blocks[1:]), np.inf], strict=False):
        time, eyes = _samples(block, settings.eye)
        events = _fixations(block, settings.eye)
        block_end = block.end if block.end < np.inf else max([*time[-1:], *events[-1:, 1]], default=block.start)
        own, previous_end = _starts_of(block, starts, previous_end, block_end), block_end
        cuts = [-np.inf, *(start.time for start in own[1:]), np.inf]
        for start, low, high in zip(own, cuts, cuts[1:], strict=False):
            begin = max(low, block.start)
            high = min(high, ends[bisect_right(ends, begin)])
            inside = slice(*np.searchsorted(time, [low, high]))
            found = _between(events, low, high, settings)
            name = _unused(start.name or next(numbers), taken)
            # An image is named as it is shown, or among the variables that follow its trial.
            until = start_times[bisect_right(start_times, start.time)] if starts else next_block
            shown = images[bisect_left(image_times, start.time) : bisect_left(image_times, until)]
            labels = subject, name, shown[-1][1] if shown else name
            trace = Trace(*labels, (time[inside] - begin) / 1000, eyes[:, inside], block.rate)
            fixations = Trial(*labels, found[:, 3:], ((found[:, 0] - begin) / 1000).round(7), found[:, 2] / 1000)
            yield Segment(trace if len(trace.time) else None, fixations, block.pixels_per_degree)


def _between(fixations: np.ndarray, low: float, high: float, settings: ImportSettings) -> np.ndarray:
    """A trial's fixations: those that begin in it, or with `cut_fixations` the parts that lie in it."""
    if not settings.cut_fixations:
        return fixations[(fixations[:, 0] >= low) & (fixations[:, 0] < high)]
    parts = fixations[(fixations[:, 1] >= low) & (fixations[:, 0] < high)]
    ends = parts[:, :2].clip(low, high)
    cut = (ends != parts[:, :2]).any(1)
    parts[:, :2], parts[cut, 2] = ends, np.diff(ends[cut])[:, 0]
    return parts[~cut | (parts[:, 2] >= settings.min_fixation_ms)]


def _starts_of(block: Block, starts: list[_Start], previous_end: float, end: float) -> list[_Start]:
    """A block is one trial, named by the message just before it or in it. Several such messages split it."""
    first, begun, last = (bisect_right(starts, t, key=attrgetter("time")) for t in (previous_end, block.start, end))
    before, inside = starts[first:begun][-1:], starts[begun:last]
    if not before and len(inside) != 1:
        return [_Start(block.start, "lead-in" if inside else None), *inside]
    return before + inside


def _matching(parser: Parser, pattern: str) -> list[tuple[float, re.Match[str]]]:
    try:
        return [(time, match) for time, text in parser.messages if (match := re.search(pattern, text))]
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None


def _samples(block: Block, eye: str) -> tuple[np.ndarray, np.ndarray]:
    """Milliseconds (n,), and positions (eyes, n, 2)."""
    if not block.samples:
        return np.empty(0), np.empty((1, 0, 2))
    time = np.concatenate([rows[:, 0] for rows in block.samples])
    by_eye = [rows[:, 1:].reshape(len(rows), -1, 2).swapaxes(0, 1) for rows in block.samples]
    eyes = np.concatenate(by_eye, 1, dtype=np.float32)
    block.samples.clear()
    time[1:] += 0.5 * (time[1:] == time[:-1])  # at 2000 Hz, each whole millisecond may be written twice
    if (backwards := np.diff(time) <= 0).any():
        raise ValueError(f"the samples' time does not increase at {time[backwards.argmax()]:.1f} ms")
    return time, _chosen(eyes, block.eyes, eye)


def _chosen(eyes: np.ndarray, recorded: str, eye: str) -> np.ndarray:
    return eyes if eye == "both" or len(recorded) < 2 else eyes[[recorded.index(eye[0].upper())]]


def _fixations(block: Block, eye: str) -> np.ndarray:
    """Rows of start, end, duration, x, y. Of two eyes' events, those of the eye asked for or best tracked."""
    by_eye = {side: np.array([row for s, row in block.fixations if s == side]).reshape(-1, 5) for side in "LR"}
    best = max(by_eye, key=lambda side: by_eye[side][:, 2].sum())
    rows = by_eye[best if eye == "both" or len(block.eyes) == 1 else eye[0].upper()]
    return rows[np.isfinite(rows).all(1)]


def _unused(name: str, taken: set[str]) -> str:
    """A trial that was recorded again becomes "7 (2)"."""
    free, count = name, 1
    while free in taken:
        free, count = f"{name} ({count + 1})", count + 1
    taken.add(free)
    return free
