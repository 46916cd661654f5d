"""Opening a lab's file, gzipped or not, in whichever encoding it was saved."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from maze_gaze_env.support.errors import UserError

MAX_BYTES = 4_000_000_000
_GZIP_MARK = b"\x1f\x8b"
_BLOCK_BYTES = 1 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_BYTES // 10**9} GB: split it")


def bare_name(path: Path) -> str:
    """As "s01", for s01.asc and for s01.asc.gz."""
    if path.suffix.lower() == ".gz":
        return Path(path.stem).stem
    return path.stem


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    check_size(path, path.stat().st_size)
    with path.open("rb") as file:
        if not file.peek().startswith(_GZIP_MARK):
            yield file
            return
        try:
            yield gzip.GzipFile(fileobj=file)
        except EOFError, gzip.BadGzipFile, zlib.error:
            raise UserError(f"{path} is a gzip file that is cut short or damaged") from None


def first_bytes(path: Path, count: int) -> bytes:
    with open_bytes(path) as file:
        return file.read(count)


def blocks_of_lines(path: Path, size: int) -> Iterator[bytes]:
    """The file's bytes, about `size` at a time. The limit applies to what a gzip file unpacks to."""
    with open_bytes(path) as file:
        while block := file.read(size):
            if b"\0" not in block:  # in UTF-16, a line does not end on the newline's first byte
                block += file.readline(size)
            check_size(path, file.tell())
            yield block


def encoding_of(path: Path) -> str:
    """The encodings agree on ASCII, so the first block that holds anything else decides."""
    beyond_ascii = (block for block in blocks_of_lines(path, _BLOCK_BYTES) if not block.isascii())
    matches = charset_normalizer.from_bytes(
        next(beyond_ascii, b""), threshold=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    possible = [encoding for match in matches for encoding in match.could_be_from_charset]
    if not possible:
        raise _not_text(path)
    # Its own ranking looks for a language, and takes a lone μ among numbers for Windows-1252's Î¼.
    return "utf_8_sig" if "utf_8" in possible else possible[0]


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    with open_bytes(path) as file:
        try:
            yield io.TextIOWrapper(file, encoding)
        except UnicodeError:
            raise _not_text(path) from None


def _not_text(path: Path) -> UserError:
    return UserError(f"{path} is not text in one of UTF-8, UTF-16 and Windows-1252: save it as UTF-8")
