"""The formats that `import` reads. To add one, declare it in a file here and give it a line in `FORMATS`."""

from pathlib import Path

from maze_gaze_env.scanpaths import workbooks
from maze_gaze_env.scanpaths.table_sources import TableSource
from maze_gaze_env.scanpaths.text_files import first_bytes
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice
from maze_gaze_env.trackers.formats import (
    any_table,
    bids,
    data_viewer,
    data_viewer_samples,
    eyelink,
    gazepoint,
    smi,
    tobii_old_sdk,
    tobii_pro_lab,
    tobii_sdk,
)
from maze_gaze_env.trackers.reading.base import Format
from maze_gaze_env.trackers.settings import ImportSettings

# Tried in order. The last takes any file.
FORMATS: list[Format] = [
    bids.FORMAT,
    eyelink.FORMAT,
    data_viewer.FORMAT,
    data_viewer_samples.FORMAT,
    tobii_pro_lab.FORMAT,
    tobii_sdk.FORMAT,
    tobii_old_sdk.FORMAT,
    gazepoint.FORMAT,
    smi.FORMAT,
    any_table.FORMAT,
]

_HEAD_BYTES = 4096
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_OLD_EXCEL_MARK = b"\xd0\xcf\x11\xe0"
_EXPORT = "export its gaze as a table of text"


def format_of(source: TableSource, settings: ImportSettings) -> Format:
    if settings.format == "auto":
        return next(format for format in FORMATS if format.recognises(source, settings))
    by_name = {format.name: format for format in FORMATS}
    check_choice("format", settings.format, by_name)
    return by_name[settings.format]


def check_readable(path: Path) -> None:
    """Refuse by name the files that hold no table and no ASC."""
    head = first_bytes(path, _HEAD_BYTES)
    suffix = path.suffix.lower()
    if not head:
        raise UserError(f"{path} is empty")
    if suffix in workbooks.SUFFIXES:
        return
    if suffix == ".edf" or head.startswith(b"SR_RESEARCH"):
        raise UserError(f"{path} is an EDF file: convert it with SR Research's edf2asc, and import the .asc")
    if head.startswith(_OLD_EXCEL_MARK):
        raise UserError(f"{path} is an Excel 97 workbook, a format that maze-gaze does not read: save it as xlsx")
    if b"\0" in head and not head.startswith(_UTF_16_MARKS):
        raise UserError(f"{path} is in a binary format that maze-gaze does not read: {_EXPORT}")
    if head.lstrip().startswith((b'{"', b"{\n", b"{\r", b"[{", b"<?xml")):
        raise UserError(f"{path} is JSON or XML, a format that maze-gaze does not read: {_EXPORT}")
    if b"Table Header for Fixations" in head:
        raise UserError(f"{path} is SMI's list of events, a format that maze-gaze does not read: export its samples")
