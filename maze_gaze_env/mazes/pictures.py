"""A user's drawing of a maze, as an array, as text or as an image file, before anything is known of its cells."""

import os
import re
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from maze_gaze_env.support.arrays import as_array
from maze_gaze_env.support.errors import UserError

MAX_PIXELS = 40_000_000

_WALLS = "#+-|█"
_CORRIDORS = ". "
_ENTRANCE = "Ss"
_EXIT = "Ee"
_VIVID = 0.25  # a pixel whose channels differ by this share of white is part of a mark


class Picture(NamedTuple):
    """Each is (height, width) booleans."""

    is_open: np.ndarray
    entrance: np.ndarray  # where it is marked
    exit: np.ndarray
    hidden: np.ndarray  # under a coloured mark, which may cover walls too


def as_picture(source: Any) -> Picture:
    if isinstance(source, str) and "\n" in source:
        return _of_text(source)
    if not isinstance(source, str | os.PathLike):
        return _of_array(as_array("a maze's image", source))
    if Path(source).suffix.lower() != ".txt":
        return _of_array(_read_image(Path(source)))
    try:
        return _of_text(Path(source).read_text(encoding="utf-8-sig"))
    except UnicodeError:
        raise UserError("a maze's text must be saved as UTF-8") from None


def _of_text(text: str) -> Picture:
    _check_size(len(text))
    known = _WALLS + _CORRIDORS + _ENTRANCE + _EXIT
    text = textwrap.dedent("\n".join(text.splitlines()))
    stranger = re.search(f"[^{re.escape(known)}\n]", text)
    if stranger:
        line = text.count("\n", 0, stranger.start()) + 1
        raise UserError(
            f"line {line} of the maze has {stranger[0]!r}: draw walls with #, corridors with . or a space, "
            "the entrance with S and the exit with E"
        )

    rows = [row for row in text.splitlines() if row]
    width = max((len(row.rstrip()) for row in rows), default=0)
    _check_size(width * len(rows))
    lengths = {len(row.rstrip()) for row in rows}
    if "." in text and len(lengths) > 1:  # spaces at the end of a line are often lost, but dots are not
        raise UserError(f"the maze's rows must be equally long, but they have {min(lengths)} to {width} characters")
    letters = np.array([list(row.ljust(width)[:width]) for row in rows])

    def is_one_of(these: str) -> np.ndarray:
        return np.isin(letters, list(these))

    return Picture(~is_one_of(_WALLS), is_one_of(_ENTRANCE), is_one_of(_EXIT), np.zeros(letters.shape, bool))


def _of_array(pixels: np.ndarray) -> Picture:
    """Light is open. The one mark is a red dot on the entrance, as `stimuli` draws it."""
    is_grey = pixels.ndim == 2
    is_colour = pixels.ndim == 3 and pixels.shape[2] in (3, 4)
    if not (is_grey or is_colour) or pixels.dtype.kind not in "biuf" or pixels.size == 0:
        raise UserError(f"a maze's image must be numbers (height, width), or RGB, not of shape {pixels.shape}")
    _check_size(pixels.shape[0] * pixels.shape[1])
    white = np.float32(1 if pixels.max() <= 1 else 255)
    unmarked = np.zeros(pixels.shape[:2], bool)
    if is_grey:
        return Picture(pixels > white / 2, unmarked, unmarked, unmarked)

    red, green, blue = pixels.transpose(2, 0, 1)[:3] / white
    brightest = np.maximum(np.maximum(red, green), blue)
    darkest = np.minimum(np.minimum(red, green), blue)
    is_vivid = brightest - darkest > _VIVID
    is_all_red = (red == brightest)[is_vivid].all()  # beside another colour, red is as often the goal
    return Picture((darkest > 0.5) | is_vivid, is_vivid & is_all_red, unmarked, hidden=is_vivid)


def _read_image(path: Path) -> np.ndarray:
    """(height, width, RGB), on white where it is transparent."""
    from PIL import Image, UnidentifiedImageError  # it is in the lab extra

    try:
        with Image.open(path) as image:
            _check_size(image.width * image.height)
            paper = Image.new("RGBA", image.size, "white")
            return np.asarray(Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB"))
    except UnidentifiedImageError, Image.DecompressionBombError:
        raise UserError("it is neither an image that can be read nor a .txt file") from None


def _check_size(pixels: int) -> None:
    if not 0 < pixels <= MAX_PIXELS:
        raise UserError(f"a maze's picture must have from 1 to {MAX_PIXELS:,} pixels, not {pixels:,}")
