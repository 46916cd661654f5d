"""Tables in files, as people save them: any usual separator, a title above the header, empty rows, xlsx."""

import csv
from collections.abc import Sequence
from pathlib import Path

import charset_normalizer
import polars as pl
import polars.selectors as cs

from maze_gaze_env.scanpaths.tables import FORMULA, Names, Table, plain
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike, write_bytes

MAX_BYTES = 4_000_000_000
_TITLE_LINES = 200
_SEPARATORS = ",;\t| "


class NoHeader(UserError):
    """No line of the file names the columns needed."""


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_BYTES // 10**9} GB: split it")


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
            raise UserError(f"{path} has two columns named {header[at]!r}, so {role} is ambiguous")
    if rows.is_empty():
        raise UserError(f"{path} has no rows under its header")
    cells = rows.select("line", **{role: pl.nth(at + 1) for role, at in places.items()})
    return Table(path, cells, {role: header[at].strip() for role, at in places.items()})


def write_table(table: pl.DataFrame, path: PathLike, *, overwrite: bool = False) -> None:
    """Write a CSV whose text stays text in a spreadsheet."""
    text = table.with_columns(cs.string().str.replace(f"^({FORMULA})", "'$1")).write_csv()
    write_bytes(path, text.encode(), overwrite=overwrite)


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
    header, above, separator = readings[found], found // len(_SEPARATORS), _SEPARATORS[found % len(_SEPARATORS)]
    # One spare column catches rows that are too long. An empty first row makes Polars accept those too short.
    spare, schema = f"column {len(header)}", {f"column {at}": pl.String for at in range(len(header) + 1)}
    body = separator * len(header) + "\n" + "".join(content.split("\n", above + 1)[above + 1 :])
    try:
        rows = pl.read_csv(
            body.encode(), has_header=False, separator=separator, schema=schema, truncate_ragged_lines=True
        )
    except pl.exceptions.PolarsError as error:
        raise UserError(f"{path} is not a readable table: {str(error).splitlines()[0]}") from None
    rows = rows.with_row_index("line", above + 1)
    if len(long := rows.filter(pl.col(spare).str.strip_chars() != "")):
        raise UserError(f"{path}, line {long['line'][0]}: more cells than the header has. Decimal commas?")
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
        raise UserError(f"{path} is not a readable workbook: {str(error).splitlines()[0]}") from None
    tables, failure = [], NoHeader(f"{path} has no sheets")
    for sheet in sheets:
        top = [[cell or "" for cell in row] for row in sheet.head(_TITLE_LINES).iter_rows()]
        try:
            at = _find_header(path, top, names, required)
            tables.append((top[at], sheet.with_row_index("line", 1)[at + 1 :]))
        except NoHeader as error:
            failure = error
    if len(tables) > 1:
        raise UserError(f"{path} has {len(tables)} sheets of data: save each as a file of its own")
    if not tables:
        raise failure
    return tables[0]
