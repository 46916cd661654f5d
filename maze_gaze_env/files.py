"""Atomic writes and versioned JSON, for every file the product stores."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PathLike = str | os.PathLike[str]

_SCRATCH = ".partial-"  # a killed process may leave one behind


class OtherFormat(ValueError):
    """A sound JSON file, but not of the kind wanted."""


def check_output(path: PathLike) -> None:
    """Raise if `path` cannot be written, or if writing would replace something. An empty folder is nothing."""
    path = Path(path)
    if path.is_file() or (path.is_dir() and any(not item.name.startswith(_SCRATCH) for item in path.iterdir())):
        raise FileExistsError(f"{path} already exists: choose another name, or remove it first")
    nearest = next(folder for folder in [path.resolve(), *path.resolve().parents] if folder.exists())
    try:
        tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=nearest).cleanup()
    except OSError as error:
        raise OSError(f"cannot write {path}: nothing can be made in {nearest} ({error.strerror})") from None


@contextmanager
def atomic(path: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path. The file or folder made there becomes `path` only if the block succeeds."""
    if not overwrite:
        check_output(path)
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=path if path.is_dir() else path.parent))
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


def write_document(
    path: PathLike,
    kind: str,
    version: int,
    content: Mapping[str, Any],
    *,
    overwrite: bool = False,
    indent: int | None = 1,
) -> None:
    """Write `content` as JSON under a header that names its format and version."""
    document = {"format": f"maze-gaze/{kind}", "version": version, **content}
    with atomic(path, overwrite=overwrite) as draft:
        draft.write_text(json.dumps(document, indent=indent, allow_nan=False) + "\n", encoding="utf-8")


def read_document(path: PathLike, kind: str, version: int) -> dict[str, Any]:
    """Read what `write_document` wrote, refusing another format or one newer than `version`."""
    try:
        document = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(document, dict) or document.pop("format", None) != f"maze-gaze/{kind}":
        raise OtherFormat(f"{path} is not a maze-gaze {kind} file")
    found = document.pop("version", None)
    if found not in range(1, version + 1):
        raise ValueError(f"{path} has format version {found!r}, and this maze-gaze reads up to {version}")
    return document


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Blame the file at `path` for any missing or malformed field met inside the block."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{path} lacks the field {error}") from None
    except (TypeError, ValueError, IndexError, AttributeError) as error:
        raise ValueError(f"{path} is malformed: {error}") from None
