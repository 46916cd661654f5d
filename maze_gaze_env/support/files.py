"""Atomic writes, locks and versioned JSON, for every file the product stores."""

import errno
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from maze_gaze_env.support.errors import AlreadyExists, UserError

PathLike = str | os.PathLike[str]

_SCRATCH = ".partial-"  # drafts and locks. A killed process may leave one behind, which does no harm
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class OtherFormat(UserError):
    """A sound JSON file, but not of the kind wanted."""


class InUse(AlreadyExists):
    """Another process is writing there."""


def check_output(path: PathLike) -> None:
    """Raise if `path` cannot be written, or if writing would replace something. An empty folder is nothing."""
    path = Path(path)
    if _holds_something(path):
        raise AlreadyExists(f"{path} already exists: choose another name, or remove it first")
    check_writable(path)


def _holds_something(path: Path) -> bool:
    if path.is_dir():
        return any(not item.name.startswith(_SCRATCH) for item in path.iterdir())
    return path.is_file()


def check_writable(path: PathLike) -> None:
    """Raise unless something can be made in the nearest folder that exists on the way to `path`."""
    resolved = Path(path).resolve()
    nearest = next(folder for folder in [resolved, *resolved.parents] if folder.exists())
    if nearest == resolved and nearest.is_file():
        nearest = nearest.parent
    try:
        tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=nearest).cleanup()
    except OSError as error:
        raise OSError(f"cannot write {path}: nothing can be made in {nearest} ({error.strerror})") from None


@contextmanager
def claim(path: PathLike) -> Iterator[None]:
    """Keep other processes and threads from claiming `path`. A claim may be nested, and ends with its process."""
    import filelock  # slow to import, and the environment writes nothing

    check_writable(path)
    lock_file = _lock_file(Path(path).resolve())
    lock = filelock.FileLock(lock_file, timeout=0, is_singleton=True)
    try:
        with writing(path):
            lock.acquire()
    except filelock.Timeout:
        raise InUse(f"another maze-gaze is writing {path}: wait for it, or choose another name") from None
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):  # Windows refuses, and there filelock removes it
                lock_file.unlink()
        lock.release()


def _lock_file(path: Path) -> Path:
    """Beside `path`, or inside it if that is the only place that can be written."""
    name = _SCRATCH + hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16] + ".lock"
    if path.is_dir() and not os.access(path.parent, os.W_OK):
        return path / name
    return path.parent / name


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """If the disk fills up inside the block, say that it was `path` that could not be written."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from None


@contextmanager
def atomic(path: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path. The file or folder made there becomes `path` only if the block succeeds."""
    with claim(path), writing(path):
        if not overwrite:
            check_output(path)
        path = Path(path).resolve()
        nearest_folder = path if path.is_dir() else path.parent
        scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=nearest_folder))
        try:
            draft = scratch / path.name
            yield draft
            if draft.is_dir() and path.is_dir():  # a rename cannot replace a folder on every system
                for item in draft.iterdir():
                    item.replace(path / item.name)
            else:
                draft.replace(path)
        finally:
            shutil.rmtree(scratch)


def write_bytes(path: PathLike, content: bytes, *, overwrite: bool = False) -> None:
    with atomic(path, overwrite=overwrite) as draft:
        draft.write_bytes(content)


def write_or_keep(path: PathLike, content: bytes) -> None:
    """For the first of several files. If a run that was killed has left this very content there, it will do."""
    if Path(path).is_file() and Path(path).read_bytes() == content:
        return
    write_bytes(path, content)


def as_document(kind: str, version: int, content: Mapping[str, Any], indent: int | None = 1) -> bytes:
    """`content` as JSON, under a header that names its format and version."""
    document = {"format": f"maze-gaze/{kind}", "version": version, **content}
    return (json.dumps(document, indent=indent, allow_nan=False) + "\n").encode()


def write_document(
    path: PathLike,
    kind: str,
    version: int,
    content: Mapping[str, Any],
    *,
    overwrite: bool = False,
    indent: int | None = 1,
) -> None:
    write_bytes(path, as_document(kind, version, content, indent), overwrite=overwrite)


def read_document(path: PathLike, kind: str, version: int) -> dict[str, Any]:
    """Read what `write_document` wrote, refusing another format or one newer than `version`."""
    content = Path(path).read_bytes()
    try:
        document = json.loads(content)
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON: {error}") from None
    except RecursionError:
        raise UserError(f"{path} is nested too deeply to be a maze-gaze {kind} file") from None
    if not isinstance(document, dict) or document.pop("format", None) != f"maze-gaze/{kind}":
        raise OtherFormat(f"{path} is not a maze-gaze {kind} file")
    found = document.pop("version", None)
    if found not in range(1, version + 1):
        raise UserError(f"{path} has format version {found!r}, and this maze-gaze reads up to {version}")
    return document


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Blame the file at `path` for any missing or malformed field met inside the block.

    Put only the decoding of the file inside, or a bug of ours will be taken for a fault of the file.
    """
    try:
        yield
    except KeyError as error:
        raise UserError(f"{path} lacks the field {error}") from None
    except RecursionError:
        raise UserError(f"{path} is nested too deeply") from None
    except (TypeError, ValueError, IndexError, AttributeError, msgspec.ValidationError, OverflowError) as error:
        raise UserError(f"{path} is malformed: {error}") from None
