"""Parse the lines of an EyeLink ASC file into recording blocks and messages."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from maze_gaze_env.scanpaths import Screen
from maze_gaze_env.support.errors import UserError

_CHUNK = 1 << 23  # bytes read at a time
_OTHER_LINE = re.compile(rb"\n(?![0-9][0-9.]*[ \t]+[-0-9.])([^\n]*)")  # any line but a sample
_FLAGS = re.compile(rb"\s([.A-Z]{3}|[.A-Z]{5})(?:\s|$)")  # one for each eye's CR and interpolation, and one more


@dataclass
class Block:
    """From one START to the next END. Times are the tracker's milliseconds."""

    start: float
    eyes: str = ""  # "L", "R" or "LR"
    rate: float | None = None
    end: float = np.inf
    pixels_per_degree: np.ndarray | None = None
    samples: list[np.ndarray] = field(default_factory=list)  # rows of time, then x and y of each eye
    fixations: list[tuple[str, list[float]]] = field(default_factory=list)  # the eye; start, end, duration, x, y


def parse(path: Path) -> "Parser":
    parser = Parser()
    try:
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK) + file.readline():
                parser.feed(chunk)
    except (ValueError, IndexError, pl.exceptions.PolarsError) as error:
        raise UserError(f"{path} cannot be read at {parser.line[:60]!r}: {str(error).splitlines()[0]}") from None
    parser.messages.sort(key=lambda message: message[0])
    return parser


class Parser:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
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

    def _block(self, time: float) -> Block:
        """The block that is open. Data before any START make one of their own."""
        if not self.blocks:
            self.blocks.append(Block(time))
        return self.blocks[-1]

    def _event(self, words: list[str]) -> None:
        match words:
            case ["START", time, *rest]:
                self.blocks.append(Block(float(time), _eyes(rest)))
            case ["SAMPLES" | "EVENTS" as what, kind, *rest]:
                if kind != "GAZE":
                    raise UserError(f"its {what.lower()} are in {kind} units: export gaze, with edf2asc -sg -eg")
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
        self.line = " ".join(first.decode(errors="replace").split())
        block = self._block(float(first.split()[0]))
        if not block.eyes:
            flags = _FLAGS.search(first)
            if not flags and len(first.split()) > 5:
                raise UserError("with no header, its columns are ambiguous: export it again with events")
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


def _eyes(words: list[str]) -> str:
    return "L" * ("LEFT" in words) + "R" * ("RIGHT" in words)


def _numbers(words: list[str]) -> list[float]:
    return [np.nan if word == "." else float(word) for word in words]
