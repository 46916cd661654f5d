"""Read chosen files from a folder, an archive or a URL. Nothing is unpacked, so no member can escape."""

import gzip
import re
import shutil
import tarfile
import tempfile
import urllib.request
import zipfile
import zlib
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike

MAX_MEMBER_BYTES = 100_000_000


def members(source: PathLike, wanted: re.Pattern[str]) -> Iterator[tuple[re.Match[str], bytes]]:
    """The match and content of each file whose path, with forward slashes, `wanted` is found in."""
    if str(source).startswith(("http://", "https://")):
        with tempfile.TemporaryDirectory() as scratch:
            yield from _from_archive(_download(str(source), Path(scratch, "download")), wanted, str(source))
    elif Path(source).is_dir():
        for file in Path(source).rglob("*"):
            if match := _match(wanted, file.as_posix(), file.lstat().st_size):
                yield match, file.read_bytes()
    else:
        yield from _from_archive(Path(source), wanted, str(source))


def _download(url: str, path: Path) -> Path:
    try:
        with urllib.request.urlopen(url, timeout=60) as response, path.open("wb") as file:
            shutil.copyfileobj(response, file)
    except (OSError, HTTPException) as error:
        raise OSError(f"could not download {url}: {error}. Fetch it by hand and pass it with --from") from None
    return path


def _from_archive(path: Path, wanted: re.Pattern[str], name: str) -> Iterator[tuple[re.Match[str], bytes]]:
    try:
        if zipfile.is_zipfile(path) and not tarfile.is_tarfile(path):
            with zipfile.ZipFile(path) as zipped:
                for entry in zipped.infolist():
                    if match := _match(wanted, entry.filename, entry.file_size):
                        yield match, zipped.read(entry)
            return
        with tarfile.open(path) as tar:
            for member in tar:
                if member.isfile() and (match := _match(wanted, member.name, member.size)):
                    yield match, tar.extractfile(member).read()  # type: ignore[union-attr]
            tar.fileobj.read(1 << 20)  # reaching the end makes gzip check its checksum
    except (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise UserError(f"{name} is truncated, damaged or not an archive ({cause})") from None


def _match(wanted: re.Pattern[str], name: str, size: int) -> re.Match[str] | None:
    match = wanted.search(name)
    if match and size > MAX_MEMBER_BYTES:
        raise UserError(f"{name} is over the limit of {MAX_MEMBER_BYTES // 10**6} MB for one file")
    return match
