"""A workbook's sheets, as text."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import IO

import polars as pl

from maze_gaze_env.scanpaths.text_files import check_size
from maze_gaze_env.support.errors import UserError

SUFFIXES = (".xlsx", ".xlsm", ".ods")
MAX_CELLS = 30_000_000
_ALWAYS_READ = 2_000_000  # cells, however few of them are filled
_MOST_EMPTY = 20  # cells for each that is filled
_BLOCK_BYTES = 1 << 22
_LONGEST_TAG = 200
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^>]*(?<!/)>""")


def read_sheets(path: Path) -> dict[str, pl.DataFrame]:
    import fastexcel

    try:
        _check_extent(path)
        book = fastexcel.read_excel(path)
        sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names]
        return {sheet.name: pl.DataFrame(sheet) for sheet in sheets}
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{path} is not a readable workbook: {str(error).splitlines()[0]}") from None


def _check_extent(path: Path) -> None:
    """A sheet is read as a full rectangle, so one stray cell far below the table could use up all memory."""
    with zipfile.ZipFile(path) as archive:
        check_size(path, sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if "worksheets/" in name:
                with archive.open(name) as sheet:
                    _check_sheet(path, sheet)


def _check_sheet(path: Path, sheet: IO[bytes]) -> None:
    filled = 0
    last_row = 0
    columns = {"A"}
    overlap = b""
    while block := sheet.read(_BLOCK_BYTES):
        cells = _FILLED_CELL.findall(overlap + block)
        overlap = block[-_LONGEST_TAG:]
        filled += len(cells)
        last_row = max([last_row, *(int(row) for _, row in cells)])
        columns.update(letters.decode() for letters, _ in cells)
        last_column = max(columns, key=_column_number)
        extent = last_row * _column_number(last_column)
        if extent > max(_ALWAYS_READ, _MOST_EMPTY * filled):
            raise UserError(
                f"{path} has a stray cell far from its table, which stretches a sheet to {last_column}{last_row}: "
                "delete that cell, or save the table as CSV"
            )
        if extent > MAX_CELLS:
            raise UserError(f"{path} has a sheet over the limit of {MAX_CELLS:,} cells: save it as CSV")


def _column_number(letters: str) -> int:
    """As 27, for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number
