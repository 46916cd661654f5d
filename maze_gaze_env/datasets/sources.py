"""Read chosen files from a folder or an archive. Nothing is unpacked, so no member can escape."""

import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from maze_gaze_env.support.errors import UserError

MAX_MEMBER_BYTES = 100_000_000
_MORE_THAN_TAR_PADDING = 2**20  # bytes
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, lzma.LZMAError, zlib.error, EOFError)


class Member(NamedTuple):
    match: re.Match[str]  # in its path
    content: bytes


def members(path: Path, wanted: re.Pattern[str], name: str) -> Iterator[Member]:
    """Each file whose path, with forward slashes, `wanted` is found in. Messages call the source `name`."""
    try:
        if path.is_dir():
            yield from _in_folder(path, wanted)
        elif zipfile.is_zipfile(path) and not tarfile.is_tarfile(path):  # a tar that holds a zip passes for one
            yield from _in_zip(path, wanted)
        else:
            yield from _in_tar(path, wanted)
    except _DAMAGE as error:
        first_line, _, _ = str(error).partition("\n")
        raise UserError(f"{name} is truncated, damaged or not an archive ({first_line.rstrip(':')})") from None


def _in_folder(folder: Path, wanted: re.Pattern[str]) -> Iterator[Member]:
    for file in folder.rglob("*"):
        match = _match(wanted, file.as_posix(), file.lstat().st_size)
        if match is not None:
            yield Member(match, file.read_bytes())


def _in_zip(path: Path, wanted: re.Pattern[str]) -> Iterator[Member]:
    try:
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                match = _match(wanted, entry.filename, entry.file_size)
                if match is not None:
                    yield Member(match, archive.read(entry))
    except (RuntimeError, UnicodeDecodeError) as error:  # a password, an unknown compression or a garbled name
        raise zipfile.BadZipFile(error) from None


def _in_tar(path: Path, wanted: re.Pattern[str]) -> Iterator[Member]:
    with tarfile.open(path) as archive:
        for entry in archive:
            if not entry.isfile():
                continue
            match = _match(wanted, entry.name, entry.size)
            if match is not None:
                file = archive.extractfile(entry)
                assert file is not None
                yield Member(match, file.read())
        archive.fileobj.read(_MORE_THAN_TAR_PADDING)  # reaching the end makes gzip check its checksum


def _match(wanted: re.Pattern[str], name: str, size: int) -> re.Match[str] | None:
    match = wanted.search(name)
    if match is not None and size > MAX_MEMBER_BYTES:
        raise UserError(f"{name} is over the limit of {MAX_MEMBER_BYTES // 10**6} MB for one file")
    return match
