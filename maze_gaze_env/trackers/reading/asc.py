"""Parse the lines of an EyeLink ASC file into recording blocks and messages. Times are the tracker's milliseconds."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from maze_gaze_env.scanpaths import Screen
from maze_gaze_env.scanpaths.text_files import blocks_of_lines
from maze_gaze_env.support.errors import UserError

UNKNOWN_EYE = "unknown"
_CHUNK_BYTES = 1 << 23
_LONGEST_SAMPLE = 1000  # bytes
_OTHER_LINE = re.compile(rb"\n(?![0-9][0-9.]*[ \t]+[-0-9.])([^\n]*)")  # any line but a sample
_FLAGS = re.compile(rb"\s([.A-Z]{3}|[.A-Z]{5})(?:\s|$)")  # one for each eye's CR and interpolation, and one more
_BINOCULAR_FLAGS = 5
_MONOCULAR_CELLS = 5  # time, x, y, pupil size and flags
_GAZE_COLUMNS = {1: [0, 1, 2], 2: [0, 1, 2, 4, 5]}  # by the number of eyes. Pupil size follows each eye's x and y
_SIDES = {"L": "left", "R": "right"}


@dataclass(frozen=True)
class Message:
    time: float
    text: str


@dataclass(frozen=True)
class Coordinates:
    screen: Screen
    origin: str


@dataclass
class RecordingBlock:
    """From one START to the next END."""

    start: float
    eyes: list[str] = field(default_factory=list)  # "left", "right" or both
    coordinates: Coordinates | None = None
    rate: float | None = None
    end: float | None = None
    pixels_per_degree: np.ndarray | None = None
    times: list[np.ndarray] = field(default_factory=list)  # of the samples, in pieces of (n,)
    positions: list[np.ndarray] = field(default_factory=list)  # in pieces of (eyes, n, 2)
    fixations: dict[str, list[list[float]]] = field(default_factory=dict)  # by eye: start, duration, x, y

    @property
    def has_data(self) -> bool:
        return bool(self.times or self.fixations)


@dataclass
class AscFile:
    blocks: list[RecordingBlock] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    device: str = "EyeLink"
    declares_gaze: bool = False  # a bare list of samples does not say whether they are gaze
    stray_samples: int = 0  # after an END


def parse(path: Path) -> AscFile:
    parser = _Parser()
    for chunk in blocks_of_lines(path, _CHUNK_BYTES):
        if chunk.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise UserError(f"{path} has been saved as UTF-16: save it as UTF-8, or run edf2asc again")
        if b"\r" in chunk and b"\n" not in chunk:
            raise UserError(f"{path} has the line ends of classic Mac OS: run edf2asc again")
        try:
            parser.feed(chunk)
        except (ValueError, IndexError, OverflowError, pl.exceptions.PolarsError) as error:
            raise UserError(f"{path} cannot be read at {parser.line[:60]!r}: {str(error).splitlines()[0]}") from None
    parser.file.messages.sort(key=lambda message: message.time)
    return parser.file


class _Parser:
    def __init__(self) -> None:
        self.file = AscFile()
        self.line = ""  # the latest, for an error
        self._coordinates: Coordinates | None = None
        self._has_gaze_coords = False
        self._waiting: list[bytes] = []  # sample lines

    def feed(self, chunk: bytes) -> None:
        parts = _OTHER_LINE.split(b"\n" + chunk)
        for samples, line in zip(parts[::2], [*parts[1::2], b""], strict=True):
            if samples:
                self._waiting.append(samples)
            words = line.decode(errors="replace").lstrip("\ufeff").split()
            if not words:
                continue
            if words[0] in ("START", "END"):
                self._flush()
            self.line = " ".join(words)
            self._event(words)
        self._flush()

    def _block(self, time: float) -> RecordingBlock:
        """The latest block. Data before any START make one of their own."""
        if not self.file.blocks:
            self.file.blocks.append(RecordingBlock(time, coordinates=self._coordinates))
        return self.file.blocks[-1]

    def _event(self, words: list[str]) -> None:
        match words:
            case ["START", time, *rest]:
                self.file.blocks.append(RecordingBlock(float(time), _eyes(rest), self._coordinates))
            case ["SAMPLES" | "EVENTS" as what, kind, *rest]:
                if kind != "GAZE":
                    raise UserError(f"its {what.lower()} are in {kind} units: export gaze, with edf2asc -sg -eg")
                self._declare(rest)
            case ["END", time, *rest] if self.file.blocks:
                self.file.blocks[-1].end = float(time)
                self.file.blocks[-1].pixels_per_degree = _resolution(rest)
            case ["EFIX", "L" | "R" as side, start, _, duration, x, y, *_]:
                fixations = self._block(float(start)).fixations.setdefault(_SIDES[side], [])
                fixations.append(_numbers([start, duration, x, y]))
            case ["MSG", time, *text]:
                self._message(float(time), text)
            case ["**", "EYELINK", *_]:
                self.file.device = " ".join(words[1:])

    def _declare(self, words: list[str]) -> None:
        self.file.declares_gaze = True
        block = self._block(0)
        if _eyes(words):
            block.eyes = _eyes(words)
        if "RATE" in words:
            block.rate = float(words[words.index("RATE") + 1])

    def _message(self, time: float, words: list[str]) -> None:
        if len(words) > 1 and re.fullmatch(r"-?\d+", words[0]):
            lateness, *words = words
            time -= int(lateness)
        self.file.messages.append(Message(time, " ".join(words)))
        match words:
            case ["GAZE_COORDS", *corners]:
                self._has_gaze_coords = True
                self._set_coordinates(corners)
            case ["DISPLAY_COORDS", *corners] if not self._has_gaze_coords:
                self._set_coordinates(corners)

    def _set_coordinates(self, corners: list[str]) -> None:
        """For the blocks to come, and for one that has only just started."""
        left, top, right, bottom = _numbers([word.rstrip(",") for word in corners if word != "="][:4])
        is_from_top_left = left == top == 0 and bottom > 0
        screen = Screen(_even(right - left), _even(bottom - top))
        self._coordinates = Coordinates(screen, "top_left" if is_from_top_left else "unknown")
        for block in self.file.blocks[-1:]:
            if block.end is None and not block.has_data and not self._waiting:
                block.coordinates = self._coordinates

    def _flush(self) -> None:
        """Parse the sample lines that have gathered, all at once."""
        text = b"".join(self._waiting)[1:]
        self._waiting = []
        if not text:
            return
        first = text[:_LONGEST_SAMPLE].partition(b"\n")[0]
        self.line = " ".join(first.decode(errors="replace").split())
        block = self._block(float(first.split()[0]))
        if block.end is not None:
            self.file.stray_samples += text.count(b"\n") + 1
            return
        if not block.eyes:
            block.eyes = _eyes_of_sample(first)
        if b"\t" in first:
            text = text.translate(None, b" ")
        else:
            text = re.sub(rb" +", b"\t", text)
        samples = _samples(text, _GAZE_COLUMNS[len(block.eyes)])
        positions = samples[:, 1:].cast(pl.Float32).to_numpy(order="c")
        block.times.append(samples[:, 0].to_numpy())
        block.positions.append(positions.reshape(len(samples), -1, 2).swapaxes(0, 1))


def _samples(text: bytes, wanted: list[int]) -> pl.DataFrame:
    """Velocities, inputs and remote mode's target come after the `wanted` columns."""
    table = pl.read_csv(
        text,
        has_header=False,
        separator="\t",
        schema={str(place): pl.Float64 for place in range(wanted[-1] + 1)},
        null_values=".",
        truncate_ragged_lines=True,
        extra_columns="ignore",
        quote_char=None,
    )
    return table[:, wanted]


def _eyes(words: list[str]) -> list[str]:
    return [eye for eye in _SIDES.values() if eye.upper() in words]


def _eyes_of_sample(line: bytes) -> list[str]:
    """For samples with no header."""
    flags = _FLAGS.search(line)
    if flags is None and len(line.split()) > _MONOCULAR_CELLS:
        raise UserError("with no header, its columns are ambiguous: export it again with events")
    if flags is not None and len(flags[1]) == _BINOCULAR_FLAGS:
        return list(_SIDES.values())
    return [UNKNOWN_EYE]


def _resolution(words: list[str]) -> np.ndarray | None:
    """Pixels in a degree along x and y, from an END line."""
    if "RES" not in words:
        return None
    resolution = np.array(_numbers(words[words.index("RES") + 1 :][:2]))
    if len(resolution) == 2 and (resolution > 0).all():
        return resolution
    return None


def _even(span: float) -> int:
    """Programs give either the last pixel or the count. Screens are even."""
    return 2 * math.ceil(abs(span) / 2)


def _numbers(words: list[str]) -> list[float]:
    return [np.nan if word == "." else float(word) for word in words]
