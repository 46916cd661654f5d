"""The rows of a text file or a workbook, a batch at a time, and the lines that could be its header."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import polars as pl
from more_itertools import ichunked

from maze_gaze_env.scanpaths import workbooks
from maze_gaze_env.scanpaths.headers import Header
from maze_gaze_env.scanpaths.text_files import check_size, encoding_of, open_text
from maze_gaze_env.support.errors import UserError

_TITLE_LINES = 200  # the header is among these
_LONGEST_HEADER = 100_000  # characters
_SEPARATORS = ",;\t|"
_HANDFUL = 200  # rows held whole at once. More would keep the garbage collector busy
_HANDFULS = 150  # in a batch
_CLOSES_QUOTE = re.compile(r'[^"]*"')
_LETTER = re.compile(r"[^\W\d_]")


class TextTable:
    """Nothing is read until it is asked for, so this may stand for any file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def top(self) -> list[str]:
        """The first lines."""
        with open_text(self.path, self._encoding) as file:
            return [line[:_LONGEST_HEADER].rstrip("\n") for line in islice(file, _TITLE_LINES)]

    @cached_property
    def headers(self) -> list[Header]:
        return [
            Header(self.path, next(csv.reader([line], **_header_dialect(separator))), number, separator)
            for number, line in enumerate(self.top, 1)
            if _LETTER.search(line)
            for separator in _separators_in(line)
        ]

    def batches(self, header: Header, places: Mapping[str, int]) -> Iterator[pl.DataFrame]:
        """The cells at `places` as text, from under the header, beside their `line`."""
        line = header.line + 1
        for handfuls in ichunked(self._rows(header), _HANDFULS):
            columns: dict[str, list[str]] = {role: [] for role in places}
            first_line = line
            for rows in handfuls:
                self._fit_to_header(rows, header, line)
                for role, at in places.items():
                    columns[role] += map(itemgetter(at), rows)
                line += len(rows)
            batch = pl.DataFrame(columns, dict.fromkeys(places, pl.String))
            if header.separator == "\t":
                batch = batch.select(_unquoted(role) for role in places)
            yield batch.with_row_index("line", first_line)

    @cached_property
    def _encoding(self) -> str:
        return encoding_of(self.path)

    def _rows(self, header: Header) -> Iterator[list[list[str]]]:
        with open_text(self.path, self._encoding) as file:
            reader = _row_reader(islice(file, header.line, None), header.separator)
            try:
                while rows := list(islice(reader, _HANDFUL)):
                    yield rows
            except csv.Error as error:
                line = header.line + reader.line_num
                raise UserError(f"{self.path} has an unmatched quotation mark, by line {line} ({error})") from None

    def _fit_to_header(self, rows: list[list[str]], header: Header, first_line: int) -> None:
        """Pad the short rows, and refuse a long one."""
        width = len(header.cells)
        if set(map(len, rows)) == {width}:
            return
        for line, row in enumerate(rows, first_line):
            if "".join(row[width:]).strip():
                raise UserError(
                    f"{self.path}, line {line}: more cells than the header has. "
                    f"Does a cell hold the separator, {header.separator!r}, or does a column lack a name?"
                )
            if header.separator == "\t" and 0 < len(row) < width and _CLOSES_QUOTE.fullmatch(row[0]):
                raise UserError(f"{self.path}, line {line}: a quoted cell runs on from the line above. Join the two")
            row.extend([""] * (width - len(row)))


class Workbook:
    def __init__(self, path: Path) -> None:
        check_size(path, path.stat().st_size)
        self.path = path
        self._sheets = workbooks.read_sheets(path)
        self.headers = [
            Header(path, row, number, sheet=name)
            for name, sheet in self._sheets.items()
            for number, row in enumerate(sheet.head(_TITLE_LINES).fill_null("").iter_rows(), 1)
        ]
        self.top = ["\t".join(header.cells) for header in self.headers]

    def batches(self, header: Header, places: Mapping[str, int]) -> Iterator[pl.DataFrame]:
        """The cells at `places` as text, from under the header, beside their `line`."""
        cells = self._sheets[str(header.sheet)].select(**{role: pl.nth(at) for role, at in places.items()})
        yield cells.with_row_index("line", 1)[header.line :]


TableSource = TextTable | Workbook


def open_table(path: Path) -> TableSource:
    if path.suffix.lower() in workbooks.SUFFIXES:
        return Workbook(path)
    return TextTable(path)


def _separators_in(line: str) -> list[str]:
    """Spaces part cells only where nothing else could."""
    found = [separator for separator in _SEPARATORS if separator in line]
    return found if found else [" "]


def _header_dialect(separator: str | None) -> dict[str, Any]:
    return {"delimiter": separator, "skipinitialspace": separator != " "}


def _row_reader(lines: Iterable[str], separator: str | None) -> Any:
    if separator == "\t":
        # Trackers write words such as "Hello with no closing mark, which must not swallow the rows below.
        return csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    return csv.reader(lines, strict=True, **_header_dialect(separator))


def _unquoted(role: str) -> pl.Expr:
    cell = pl.col(role)
    inside = cell.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"', literal=True)
    return pl.when(cell.str.starts_with('"') & cell.str.ends_with('"')).then(inside).otherwise(cell).alias(role)


def check_one_sheet(headers: Sequence[Header]) -> None:
    """Refuse headers of data that lie on several sheets."""
    sheets = {header.sheet for header in headers}
    if len(sheets) > 1:
        raise UserError(f"{headers[0].path} has {len(sheets)} sheets of data: save each as a file of its own")
