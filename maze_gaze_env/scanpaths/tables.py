"""Tables as people save them: any usual separator, decimal commas, a title above the header, xlsx."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import charset_normalizer
import polars as pl
import polars.selectors as cs

from maze_gaze_env.files import PathLike, atomic

MAX_BYTES = 4_000_000_000
_TITLE_LINES = 200
_SEPARATORS = ",;\t| "
_MISSING = ["", ".", "na", "n/a", "#n/a", "nan", "null", "none"]
_FORMULA = r"'*[=+\-@\t\r]"  # a spreadsheet runs a cell that starts so, unless an apostrophe comes first
_GROUPED = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"

Names = Mapping[str, Sequence[str]]  # for each role that a column can play, the headers it may have


class NoHeader(ValueError):
    """No line of the file names the columns needed."""


@dataclass(frozen=True)
class Table:
    """Cells as text under their roles, beside the `line` that each row came from."""

    path: Path
    cells: pl.DataFrame
    headers: Mapping[str, str]  # by role, as the file spells them

    def __contains__(self, role: str) -> bool:
        return role in self.headers

    def labels(self, role: str) -> pl.Series:
        self.refuse(role, self.cells[role].is_null(), "is empty")
        return self.cells[role].str.replace(f"^'({_FORMULA})", "$1")

    def tidied(self, *roles: str) -> "Table":
        """With labels that a spreadsheet took for numbers put back. Two spellings of one label are refused."""
        cells = self.cells.with_columns(pl.col(r).str.replace(r"^(\d+)[.,]0+$", "$1") for r in roles if r in self)
        for labels in cells.select(role for role in roles if role in self):
            spellings = labels.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
            respelled = labels.is_first_distinct() & ~spellings.is_first_distinct()
            self.refuse(labels.name, respelled, "is spelled another way above: make them alike, or unlike")
        return replace(self, cells=cells)

    def numbers(self, *roles: str) -> pl.DataFrame:
        """Those of `roles` that the file has, as floats, null where missing."""
        text = self.cells.select(role for role in roles if role in self)
        if text.select(pl.any_horizontal(pl.all().str.contains("[,−]")).any()).item():
            text = self._with_points(text.select(pl.all().str.replace("−", "-", literal=True)))
        numbers = text.cast(pl.Float64, strict=False).fill_nan(None)
        for cells, parsed in zip(text, numbers, strict=True):
            if parsed.null_count() > cells.null_count():
                unread = parsed.is_null() & ~cells.str.to_lowercase().is_in(_MISSING)
                self.refuse(cells.name, unread, "is not a number")
            self.refuse(cells.name, parsed.is_infinite(), "is not finite")
        return numbers

    def refuse(self, role: str, bad: pl.Series, fault: str) -> None:
        """Raise for the first row that is `bad`."""
        if bad.any():
            line, value = self.cells.filter(bad).select("line", role).row(0)
            shown = "" if value is None else f" {value!r}"
            raise ValueError(f"{self.path}, line {line}: {self.headers[role]}{shown} {fault}")

    def _with_points(self, text: pl.DataFrame) -> pl.DataFrame:
        """Settle for the whole table whether commas mark decimals or thousands."""
        commas = text.select(pl.all().str.contains(","))
        points = text.select(pl.all().str.contains(r"\.\d"))
        decimal = text.select(pl.all().str.contains(",") & ~pl.all().str.contains(_GROUPED))
        if any(column.any() for column in decimal):
            for column in points:
                self.refuse(column.name, column, "has a point, but other numbers have decimal commas")
            return text.select(pl.all().str.replace(",", ".", literal=True))
        if not any(column.any() for column in points):
            for column in commas:
                self.refuse(column.name, column, "may have decimals or thousands: save with decimal points")
        return text.select(pl.all().str.replace_all(",", "", literal=True))


@lru_cache(maxsize=4096)
def plain(header: str) -> str:
    """A header without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", header.casefold())


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES // 10**9} GB: split it")


def read_table(path: PathLike, names: Names, required: Sequence[str]) -> Table:
    """The columns that `names` knows, from under the line that has all the `required` roles."""
    path = Path(path)
    check_size(path)
    is_sheet = path.suffix.lower() in (".xlsx", ".xlsm", ".ods")
    header, rows = (_read_sheet if is_sheet else _read_text)(path, names, required)
    rows = rows.with_columns(cs.string().str.strip_chars().replace("", None))
    rows = rows.filter(pl.any_horizontal(cs.string().is_not_null()))
    places = _places(header, names)
    for role, at in places.items():
        if [plain(cell) for cell in header].count(plain(header[at])) > 1:
            raise ValueError(f"{path} has two columns named {header[at]!r}, so {role} is ambiguous")
    if rows.is_empty():
        raise ValueError(f"{path} has no rows under its header")
    cells = rows.select("line", **{role: pl.nth(at + 1) for role, at in places.items()})
    return Table(path, cells, {role: header[at].strip() for role, at in places.items()})


def write_table(table: pl.DataFrame, path: PathLike, *, overwrite: bool = False) -> None:
    """Write a CSV whose text stays text in a spreadsheet."""
    with atomic(path, overwrite=overwrite) as draft:
        table.with_columns(cs.string().str.replace(f"^({_FORMULA})", "'$1")).write_csv(draft)


def _places(header: Sequence[str], names: Names) -> dict[str, int]:
    found = {plain(cell): at for at, cell in enumerate(header)}
    places = {role: [found[n] for n in map(plain, options) if n in found] for role, options in names.items()}
    return {role: at[0] for role, at in places.items() if at}


def _find_header(path: Path, lines: list[list[str]], names: Names, required: Sequence[str]) -> int:
    """Of the lines that have the `required` roles, the one with most roles: a title may mention a few."""
    found = [_places(line, names) for line in lines]
    lacking = [[role for role in required if role not in places] for places in found]
    if [] in lacking:
        return max(range(len(lines)), key=lambda i: (not lacking[i], len(found[i])))
    wanted = [f"{role} (such as {names[role][0]!r})" for role in min(lacking, key=len, default=required)]
    raise NoHeader(f"{path} has no column for {' or '.join(wanted)}")


def _read_text(path: Path, names: Names, required: Sequence[str]) -> tuple[list[str], pl.DataFrame]:
    text = charset_normalizer.from_path(path, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    content = str(text or "").replace("\r\n", "\n").replace("\r", "\n")
    top = [line[:100_000] for line in content.split("\n", _TITLE_LINES)[:_TITLE_LINES]]
    readings = [
        next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "), [])
        for line in top
        for separator in _SEPARATORS
    ]
    found = _find_header(path, readings, names, required)
    (above, separator), header = divmod(found, len(_SEPARATORS)), readings[found]
    spare = f"column {len(header)}"
    schema = {f"column {at}": pl.String for at in range(len(header) + 1)}
    body = _SEPARATORS[separator] * len(header) + "\n" + "".join(content.split("\n", above + 1)[above + 1 :])
    try:
        rows = pl.read_csv(
            body.encode(), has_header=False, separator=_SEPARATORS[separator], schema=schema, truncate_ragged_lines=True
        )
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"{path} is not a readable table: {str(error).splitlines()[0]}") from None
    rows = rows.with_row_index("line", above + 1)
    if len(long := rows.filter(pl.col(spare).str.strip_chars() != "")):
        raise ValueError(f"{path}, line {long['line'][0]}: more cells than the header has. Decimal commas?")
    return header, rows


def _read_sheet(path: Path, names: Names, required: Sequence[str]) -> tuple[list[str], pl.DataFrame]:
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        sheets = [
            pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string"))
            for name in book.sheet_names
        ]
    except fastexcel.FastExcelError as error:
        raise ValueError(f"{path} is not a readable workbook: {str(error).splitlines()[0]}") from None
    tables, failure = [], NoHeader(f"{path} has no sheets")
    for sheet in sheets:
        top = [[cell or "" for cell in row] for row in sheet.head(_TITLE_LINES).iter_rows()]
        try:
            at = _find_header(path, top, names, required)
            tables.append((top[at], sheet.with_row_index("line", 1)[at + 1 :]))
        except NoHeader as error:
            failure = error
    if len(tables) > 1:
        raise ValueError(f"{path} has {len(tables)} sheets of data: save each as a file of its own")
    if not tables:
        raise failure
    return tables[0]
