"""EyeLink's ASC files, as `edf2asc` writes them: samples or events, one eye or two."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from maze_gaze_env.scanpaths import Screen, Trial
from maze_gaze_env.scanpaths.detection import Trace
from maze_gaze_env.trackers.recording import ImportSettings, Recording, Segment

_CHUNK = 1 << 23  # bytes read at a time
_OTHER_LINE = re.compile(rb"\n(?![0-9][0-9.]*[ \t]+[-0-9.])([^\n]*)")  # any line but a sample
_FLAGS = re.compile(rb"\s([.A-Z]{3}|[.A-Z]{5})(?:\s|$)")  # one for each eye's CR and interpolation, and one more
_STIMULUS = re.compile(r"!V\s+(?:TRIAL_VAR\s+(?:stimulus|image|maze)|IMGLOAD\s+(?:FILL|CENTER|TOP_LEFT))\s+(\S+)", re.I)


@dataclass
class _Block:
    """From one START to the next END. Times are the tracker's milliseconds."""

    start: float
    eyes: str = ""  # "L", "R" or "LR"
    rate: float | None = None
    end: float = np.inf
    pixels_per_degree: np.ndarray | None = None
    samples: list[np.ndarray] = field(default_factory=list)  # rows of time, then x and y of each eye
    fixations: list[tuple[str, list[float]]] = field(default_factory=list)  # the eye; start, end, duration, x, y


def read(path: Path, settings: ImportSettings) -> Recording | None:
    if path.suffix.lower() == ".edf":
        raise ValueError(f"{path} is an EDF file: convert it with SR Research's edf2asc, and import the .asc")
    if path.suffix.lower() != ".asc":
        return None
    parser = _Parser()
    try:
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK) + file.readline():
                parser.feed(chunk)
    except (ValueError, IndexError, pl.exceptions.PolarsError) as error:
        raise ValueError(f"{path} cannot be read at {parser.line[:60]!r}: {str(error).splitlines()[0]}") from None
    subject = settings.subject or path.stem
    segments = list(_segments(parser, subject, settings))
    if not segments:
        raise ValueError(f"{path} has no samples or fixations: is it an ASC file from edf2asc?")
    if not parser.declared:  # a bare list of samples does not say whether they are gaze
        return Recording(segments, device=parser.device)
    return Recording(segments, "screen_px", parser.origin, parser.screen, parser.device)


class _Parser:
    def __init__(self) -> None:
        self.blocks: list[_Block] = []
        self.messages: list[tuple[float, str]] = []
        self.screen: Screen | None = None
        self.device, self.origin, self.declared, self.line = "EyeLink", "top_left", False, ""
        self._waiting: list[bytes] = []

    def feed(self, chunk: bytes) -> None:
        parts = _OTHER_LINE.split(b"\n" + chunk)
        for samples, line in zip(parts[::2], [*parts[1::2], b""], strict=True):
            if samples:
                self._waiting.append(samples)
            if words := line.decode(errors="replace").split():
                if words[0] in ("START", "END"):
                    self._flush()
                self.line = " ".join(words)
                self._event(words)
        self._flush()

    def _block(self, time: float) -> _Block:
        """The block that is open. Data before any START make one of their own."""
        if not self.blocks:
            self.blocks.append(_Block(time))
        return self.blocks[-1]

    def _event(self, words: list[str]) -> None:
        match words:
            case ["START", time, *rest]:
                self.blocks.append(_Block(float(time), _eyes(rest)))
            case ["SAMPLES" | "EVENTS" as what, kind, *rest]:
                if kind != "GAZE":
                    raise ValueError(f"its {what.lower()} are in {kind} units: export gaze, with edf2asc -sg -eg")
                block, self.declared = self._block(0), True
                block.eyes = _eyes(rest) or block.eyes
                block.rate = float(rest[rest.index("RATE") + 1]) if "RATE" in rest else block.rate
            case ["END", time, *rest] if self.blocks:
                self.blocks[-1].end = float(time)
                resolution = _numbers(rest[rest.index("RES") + 1 :][:2]) if "RES" in rest else []
                if len(resolution) == 2 and all(value > 0 for value in resolution):
                    self.blocks[-1].pixels_per_degree = np.array(resolution)
            case ["EFIX", eye, start, end, duration, x, y, *_]:
                self._block(float(start)).fixations.append((eye, _numbers([start, end, duration, x, y])))
            case ["MSG", time, *text]:
                self._message(float(time), text)
            case ["**", "EYELINK", *_]:
                self.device = " ".join(words[1:])

    def _message(self, time: float, words: list[str]) -> None:
        if len(words) > 1 and re.fullmatch(r"-?\d+", words[0]):  # how late the message was sent
            time, words = time - int(words[0]), words[1:]
        self.messages.append((time, " ".join(words)))
        if words[:1] == ["GAZE_COORDS"] or (words[:1] == ["DISPLAY_COORDS"] and not self.screen):
            left, top, right, bottom = _numbers([word for word in words[1:] if word != "="][:4])
            self.origin = "top_left" if left == top == 0 and bottom > 0 else "unknown"
            # Programs give either the last pixel or the count. Screens are even.
            self.screen = Screen(*(2 * int(np.ceil(abs(span) / 2)) for span in (right - left, bottom - top)))

    def _flush(self) -> None:
        """Parse the sample lines that have gathered, all at once."""
        text, self._waiting = b"".join(self._waiting)[1:], []
        if not text or (self.blocks and self.blocks[-1].end < np.inf):
            return
        first = text[:1000].partition(b"\n")[0]
        self.line, block = (" ".join(first.decode(errors="replace").split()), self._block(float(first.split()[0])))
        if not block.eyes:
            flags = _FLAGS.search(first)
            if not flags and len(first.split()) > 5:
                raise ValueError("with no header, its columns are ambiguous: export it again with events")
            block.eyes = "LR" if flags and len(flags[1]) == 5 else "?"
        # Pupil size follows each eye's x and y. Velocities, inputs and remote mode's target come later.
        wanted = [0, 1, 2, 4, 5][: 1 + 2 * len(block.eyes)]
        text = text.replace(b" ", b"") if b"\t" in first else re.sub(rb" +", b"\t", text)
        schema = {str(i): pl.Float64 for i in range(wanted[-1] + 1)}
        table = pl.read_csv(
            text,
            has_header=False,
            separator="\t",
            schema=schema,
            null_values=".",
            truncate_ragged_lines=True,
            extra_columns="ignore",
            quote_char=None,
        )
        block.samples.append(table[:, wanted].to_numpy())


def _segments(parser: _Parser, subject: str, settings: ImportSettings) -> Iterator[Segment]:
    """A block is a trial, named by the message that goes with it. Several such messages split it."""
    try:
        start_pattern, end_pattern = (re.compile(settings.trial_start), re.compile(settings.trial_end or "(?!)"))
    except re.error as error:
        raise ValueError(f"{error.pattern!r} is not a regular expression: {error}") from None
    parser.messages.sort(key=lambda message: message[0])
    starts = [(t, m[1] if m.groups() else None) for t, text in parser.messages if (m := start_pattern.search(text))]
    ends = np.array(sorted([np.inf, *(t for t, text in parser.messages if end_pattern.search(text))]))
    stimuli = [(t, m[1]) for t, text in parser.messages if (m := _STIMULUS.search(text))]
    blocks, previous_end, names = [b for b in parser.blocks if b.samples or b.fixations], -np.inf, set[str]()

    for block, following in zip(blocks, [*(b.start for b in blocks[1:]), np.inf], strict=False):
        time, eyes = _samples(block, settings.eye)
        events = _fixations(block, settings.eye)
        last = block.end if block.end < np.inf else max([*time[-1:], *events[-1:, 1]], default=block.start)
        own = [(t, name) for t, name in starts if previous_end < t <= block.start][-1:]
        own += [(t, name) for t, name in starts if block.start < t <= last]
        if len(own) > 1 and own[0][0] > block.start:
            own.insert(0, (previous_end, f"before {own[0][1]}"))
        cuts = [block.start, *(t for t, _ in own[1:]), np.inf]
        for (named_at, name), begin, cut in zip(own or [(previous_end, None)], cuts, cuts[1:], strict=False):
            stop = min(cut, ends[np.searchsorted(ends, begin, "right")])
            inside = slice(np.searchsorted(time, begin) if begin > block.start else 0, np.searchsorted(time, stop))
            found = events[((events[:, 0] >= begin) | (begin == block.start)) & (events[:, 0] < stop)]
            if (name or "").startswith("before ") and not (len(time[inside]) or len(found)):
                continue
            # Among named trials, a number could pass for one of them.
            name = _unused(name or f"{'block ' * bool(starts)}{len(names) + 1}", names)
            # An image is named just before it is shown, or among the variables that follow its trial.
            until = min([t for t, _ in starts if t > max(begin, named_at)][:1] or [following])
            shown = [image for t, image in stimuli if (named_at if own else block.start) <= t < until]
            labels = subject, name, shown[-1] if shown else name
            yield Segment(
                Trace(*labels, (time[inside] - begin) / 1000, eyes[:, inside], block.rate)
                if len(time[inside])
                else None,
                Trial(*labels, found[:, 3:], ((found[:, 0] - begin) / 1000).round(7), found[:, 2] / 1000),
                block.pixels_per_degree,
            )
        previous_end = last


def _samples(block: _Block, eye: str) -> tuple[np.ndarray, np.ndarray]:
    """Milliseconds (n,), and positions (eyes, n, 2)."""
    if not block.samples:
        return np.empty(0), np.empty((1, 0, 2))
    time = np.concatenate([rows[:, 0] for rows in block.samples])
    eyes = np.concatenate(
        [rows[:, 1:].reshape(len(rows), -1, 2).swapaxes(0, 1) for rows in block.samples], 1, dtype=np.float32
    )
    block.samples.clear()
    time[1:] += 0.5 * (time[1:] == time[:-1])  # at 2000 Hz, each whole millisecond may be written twice
    if (backwards := np.diff(time) <= 0).any():
        raise ValueError(f"the samples' time does not increase at {time[backwards.argmax()]:.1f} ms")
    return time, _chosen(eyes, block.eyes, eye)


def _chosen(eyes: np.ndarray, recorded: str, eye: str) -> np.ndarray:
    return eyes if eye == "both" or len(recorded) < 2 else eyes[[recorded.index(eye[0].upper())]]


def _fixations(block: _Block, eye: str) -> np.ndarray:
    """Rows of start, end, duration, x, y. Of two eyes' events, those of the eye asked for or best tracked."""
    by_eye = {side: np.array([row for s, row in block.fixations if s == side]).reshape(-1, 5) for side in "LR"}
    asked = by_eye.get(eye[0].upper())
    rows = (
        asked if asked is not None and len(block.eyes) != 1 else max(by_eye.values(), key=lambda rows: rows[:, 2].sum())
    )
    return rows[np.isfinite(rows).all(1)]


def _eyes(words: list[str]) -> str:
    return "L" * ("LEFT" in words) + "R" * ("RIGHT" in words)


def _numbers(words: list[str]) -> list[float]:
    return [np.nan if word == "." else float(word) for word in words]


def _unused(name: str, taken: set[str]) -> str:
    """A trial that was recorded again becomes "7 (2)"."""
    free, count = name, 1
    while free in taken:
        free, count = f"{name} ({count + 1})", count + 1
    taken.add(free)
    return free
