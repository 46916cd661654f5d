"""EyeLink's ASC files, as `edf2asc` writes them: samples or events, one eye or two."""

import itertools
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.scanpaths.detection import Trace
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.asc import Block, Parser, parse
from maze_gaze_env.trackers.recording import ImportSettings, Recording, Segment

_IMAGE = (  # its name may hold spaces. After IMGLOAD's come its place and size
    r"(?i)!V\s+(?:TRIAL_VAR\s+(?:stimulus|image|maze)\s+(.+)"
    r"|IMGLOAD\s+(?:FILL|CENTER|TOP_LEFT)\s+(.+?)(?:\s+-?[\d.]+)*$)"
)
_TIME = itemgetter(0)


def read(path: Path, settings: ImportSettings) -> Recording | None:
    if path.suffix.lower() == ".edf":
        raise UserError(f"{path} is an EDF file: convert it with SR Research's edf2asc, and import the .asc")
    if path.suffix.lower() != ".asc":
        return None
    parser = parse(path)
    subject = settings.subject or path.stem
    segments = list(_segments(parser, subject, settings))
    if not segments:
        raise UserError(f"{path} has no samples or fixations: is it an ASC file from edf2asc?")
    if not parser.declared:  # a bare list of samples does not say whether they are gaze
        return Recording(segments, device=parser.device)
    return Recording(segments, "screen_px", parser.origin, parser.screen, parser.device)


class _Start(NamedTuple):
    """A message that begins a trial."""

    time: float
    name: str | None


class _Window(NamedTuple):
    """A trial's share of a block, in the tracker's milliseconds."""

    name: str
    image: str | None
    low: float  # −∞ for the block's first trial
    high: float


class _Messages:
    """What a file's messages say of its trials."""

    def __init__(self, parser: Parser, settings: ImportSettings) -> None:
        self.starts = [_Start(t, m[1] if m.groups() else None) for t, m in _matching(parser, settings.trial_start)]
        ends = _matching(parser, settings.trial_end) if settings.trial_end else []
        self.ends = [*(t for t, _ in ends), np.inf]
        self.images = [(t, m[1] or m[2]) for t, m in _matching(parser, _IMAGE)]
        prefix = "block " * any(start.name for start in self.starts)  # or a number could pass for a named trial
        self._numbers, self._taken = (f"{prefix}{i}" for i in itertools.count(1)), set[str]()

    def windows(self, start: float, end: float, previous_end: float, next_start: float) -> Iterator[_Window]:
        """A block is one trial, named by the message just before it or in it. Several such messages split it."""
        first, begun, last = (bisect_right(self.starts, t, key=_TIME) for t in (previous_end, start, end))
        before, inside = self.starts[first:begun][-1:], self.starts[begun:last]
        if not before and len(inside) != 1:
            before = [_Start(start, "lead-in" if inside else None)]
        own = before + inside
        cuts = [-np.inf, *(message.time for message in own[1:]), np.inf]
        for message, (low, high) in zip(own, itertools.pairwise(cuts), strict=True):
            name = _unused(message.name or next(self._numbers), self._taken)
            stop = self.ends[bisect_right(self.ends, max(low, start))]
            yield _Window(name, self._image(message.time, next_start), low, min(high, stop))

    def _image(self, since: float, next_block: float) -> str | None:
        """An image is named as it is shown, or among the variables that follow its trial."""
        until = next_block
        if self.starts:
            following = bisect_right(self.starts, since, key=_TIME)
            until = self.starts[following].time if following < len(self.starts) else np.inf
        first, last = (bisect_left(self.images, t, key=_TIME) for t in (since, until))
        return self.images[last - 1][1] if last > first else None


def _segments(parser: Parser, subject: str, settings: ImportSettings) -> Iterator[Segment]:
    messages, previous_end = _Messages(parser, settings), -np.inf
    blocks = [block for block in parser.blocks if block.samples or block.fixations]
    for block, next_start in zip(blocks, [*(b.start for b in blocks[1:]), np.inf], strict=False):
        time, eyes = _samples(block, settings.eye)
        events = _fixations(block, settings.eye)
        end = block.end if block.end < np.inf else max([*time[-1:], *events[-1:, 1]], default=block.start)
        for name, image, low, high in messages.windows(block.start, end, previous_end, next_start):
            labels, zero = (subject, name, image or name), max(low, block.start)
            inside, found = slice(*np.searchsorted(time, [low, high])), _between(events, low, high, settings)
            trace = Trace(*labels, (time[inside] - zero) / 1000, eyes[:, inside], block.rate)
            fixations = Trial(*labels, found[:, 3:], ((found[:, 0] - zero) / 1000).round(7), found[:, 2] / 1000)
            yield Segment(trace if len(trace.time) else None, fixations, block.pixels_per_degree)
        previous_end = end


def _between(fixations: np.ndarray, low: float, high: float, settings: ImportSettings) -> np.ndarray:
    """A trial's fixations: those that begin in it, or with `cut_fixations` the parts that lie in it."""
    if not settings.cut_fixations:
        return fixations[(fixations[:, 0] >= low) & (fixations[:, 0] < high)]
    parts = fixations[(fixations[:, 1] >= low) & (fixations[:, 0] < high)]
    ends = parts[:, :2].clip(low, high)
    cut = (ends != parts[:, :2]).any(1)
    parts[:, :2], parts[cut, 2] = ends, np.diff(ends[cut])[:, 0]
    return parts[~cut | (parts[:, 2] >= settings.min_fixation_ms)]


def _matching(parser: Parser, pattern: str) -> list[tuple[float, re.Match[str]]]:
    try:
        return [(time, match) for time, text in parser.messages if (match := re.search(pattern, text))]
    except re.error as error:
        raise UserError(f"{pattern!r} is not a regular expression: {error}") from None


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
        raise UserError(f"the samples' time does not increase at {time[backwards.argmax()]:.1f} ms")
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
