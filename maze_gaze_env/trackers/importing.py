"""Read a lab's files, find their fixations, and place them in the mazes."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from maze_gaze_env.scanpaths import Scanpaths
from maze_gaze_env.scanpaths.record import concatenate
from maze_gaze_env.scanpaths.table_sources import open_table
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike
from maze_gaze_env.trackers.account import Account, FileAccount
from maze_gaze_env.trackers.conversion import Conversion
from maze_gaze_env.trackers.formats import check_readable, format_of
from maze_gaze_env.trackers.manifest import read_manifest
from maze_gaze_env.trackers.reading.base import Format
from maze_gaze_env.trackers.recording import Recording
from maze_gaze_env.trackers.settings import ImportSettings


def import_scanpaths(
    files: PathLike | Sequence[PathLike], manifest: PathLike | None = None, **settings: Any
) -> Scanpaths:
    """Fixations from tracker files, in their own units or, with a `manifest`, in maze pixels.

    `settings` are the fields of `ImportSettings`. Trials that are left out are in `notes["excluded"]`,
    and all else that the command's summary counts is in `notes["findings"]`.
    """
    paths = [files] if isinstance(files, str | os.PathLike) else files
    scanpaths, _ = import_with_account(paths, manifest, ImportSettings(**settings))
    return scanpaths


def import_with_account(
    files: Sequence[PathLike], manifest: PathLike | None, settings: ImportSettings
) -> tuple[Scanpaths, Account]:
    if not files:
        raise UserError("give at least one file to import")
    stimuli = None if manifest is None else read_manifest(manifest)
    account = Account()
    parts = []
    for paths, format, recording in _recordings([Path(file) for file in files], settings):
        conversion = Conversion(paths[0], _with_subject(paths[0], recording, settings), stimuli, settings)
        parts.append(conversion.run())
        account.files.append(FileAccount(paths[0].name, format.title, conversion.findings))
        account.files.extend(FileAccount(path.name, format.title, []) for path in paths[1:])
        for subject, quality in conversion.quality.items():
            account.quality[subject].add(quality)
    scanpaths = concatenate(parts) if len(parts) > 1 else parts[0]
    if scanpaths.fixations.is_empty():
        raise UserError(f"no fixation was found. {' '.join(account.summary())}")
    notes = {
        "formats": list(dict.fromkeys(file.format for file in account.files)),
        "findings": [asdict(finding) for finding in account.findings if finding.noun != "trial"],
    }
    return replace(scanpaths, notes={**scanpaths.notes, **notes}), account


def _recordings(paths: list[Path], settings: ImportSettings) -> Iterator[tuple[list[Path], Format, Recording]]:
    """One at a time, each with the files that it was read from."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise UserError("a file is given twice")
    for path in paths:
        check_readable(path)
    done: set[Path] = set()
    for path in paths:
        if path in done:
            continue
        source = open_table(path)
        format = format_of(source, settings)
        whole = format.recording_of(path)
        own = [other for other in paths if other not in done and format.recording_of(other) == whole]
        done.update(own)
        yield own, format, format.read_parts([source, *map(open_table, own[1:])], settings)


def _with_subject(path: Path, recording: Recording, settings: ImportSettings) -> Recording:
    if settings.subject is None:
        return recording
    subjects = {segment.subject for segment in recording.segments}
    if len(subjects) > 1:
        settings.refuse(("subject",), path, f"which names {len(subjects)} subjects of its own")
    return replace(
        recording,
        segments=[replace(segment, subject=settings.subject) for segment in recording.segments],
        findings=[replace(one, subject=settings.subject) if one.subject else one for one in recording.findings],
    )
