"""Tables in files, as people save them: any usual separator, a title above the header, empty rows, xlsx."""

import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl
import polars.selectors as cs

from maze_gaze_env.scanpaths.headers import Column, Header, Name, Names
from maze_gaze_env.scanpaths.notation import Decimals, decimals_of, numbers
from maze_gaze_env.scanpaths.table_sources import TableSource, check_one_sheet
from maze_gaze_env.scanpaths.tables import FORMULA, Table
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike, write_bytes

COUNTS = "counts"  # the column that says whether a row is one of those asked for
_ROWS_WRITTEN = 50_000  # at a time
_NUMBER_AS_LABEL = r"^(\d+)[.,]0+$"


class NoHeader(UserError):
    """No line of the file names the columns needed."""


@dataclass(frozen=True)
class Selection:
    """What to read of a table."""

    header: Header
    columns: Mapping[str, Column]  # by role
    numeric: Collection[str]  # roles. The others are labels
    rows: Mapping[Column, str] = field(default_factory=dict)  # a row counts if it has these values
    single_precision: Collection[str] = ()  # numeric roles that need only 32 bits
    verbatim: bool = False  # otherwise a label that a spreadsheet took for a number, such as 1.0, is put back


def find_header(source: TableSource, required: Mapping[str, Sequence[Name]], usual: Names) -> Header:
    """Of the lines that have the `required` roles, the one with most `usual` roles: a title may mention a few."""

    def lacking(header: Header) -> list[str]:
        return [role for role, names in required.items() if not header.has(*names)]

    complete = [header for header in source.headers if not lacking(header)]
    if not complete:
        roles = min(map(lacking, source.headers), key=len, default=list(required))
        wanted = " or ".join(f"{role} (such as {required[role][0]!r})" for role in roles)
        raise NoHeader(f"{source.path} has no column for {wanted}")
    check_one_sheet(complete)
    return max(complete, key=lambda header: sum(header.has(*names) for names in usual.values()))


def read_table(source: TableSource, selection: Selection) -> Table:
    """Numbers as floats, and labels as categories. A row that does not count keeps only its labels.

    The text is converted a batch at a time, since it takes several times the memory of the result.
    """
    numeric = [role for role in selection.columns if role in selection.numeric]
    decimals = decimals_of(_text_batches(source, selection), numeric)
    batches = [_converted(batch, selection, decimals) for batch in _text_batches(source, selection)]
    if not any(len(batch) for batch in batches):
        raise UserError(f"{source.path} has no rows under its header")
    table = replace(batches[0], cells=pl.concat((batch.cells for batch in batches), rechunk=False))
    if not table.cells[COUNTS].any():
        wanted = " and ".join(f"{value!r} under {column.header!r}" for column, value in selection.rows.items())
        raise UserError(f"{source.path} has no row with {wanted}")
    return table


def write_table(table: pl.DataFrame, path: PathLike, *, overwrite: bool = False) -> None:
    """Write a CSV whose text stays text in a spreadsheet."""
    content = io.BytesIO()
    for number, rows in enumerate(table.iter_slices(_ROWS_WRITTEN) if len(table) else [table]):
        rows.with_columns(cs.string().str.replace(f"^({FORMULA})", "'$1")).write_csv(
            content, include_header=number == 0
        )
    write_bytes(path, content.getvalue(), overwrite=overwrite)


def _text_batches(source: TableSource, selection: Selection) -> Iterator[Table]:
    headers = {role: column.header for role, column in selection.columns.items()}
    places = {role: column.place for role, column in selection.columns.items()}
    counts = pl.lit(True)
    for column, value in selection.rows.items():
        name = f"column {column.place}"
        places[name] = column.place
        cell = pl.col(name).str.replace(_NUMBER_AS_LABEL, "$1").str.replace_all(r"\s", " ").str.to_lowercase()
        counts &= cell.eq_missing(value.lower())
    to_convert = [
        pl.when(COUNTS).then(_part(role, column)).alias(role)
        for role, column in selection.columns.items()
        if role in selection.numeric
    ]
    for cells in source.batches(selection.header, places):
        cells = cells.with_columns(cs.string().str.strip_chars().replace("", None))
        cells = cells.filter(pl.any_horizontal(cs.string().is_not_null()))
        cells = cells.with_columns(counts.alias(COUNTS)).with_columns(to_convert)
        yield Table(source.path, cells.select("line", COUNTS, *headers), headers)


def _part(role: str, column: Column) -> pl.Expr:
    """A cell that lacks the part stays whole, to be refused by its line."""
    if column.part is None:
        return pl.col(role)
    return pl.coalesce(pl.col(role).str.extract(column.part), pl.col(role))


def _converted(batch: Table, selection: Selection, decimals: Decimals) -> Table:
    columns = []
    for role in selection.columns:
        if role in selection.numeric:
            parsed = numbers(batch, role, decimals, selection.header.separator)
            columns.append(parsed.cast(pl.Float32) if role in selection.single_precision else parsed)
        elif selection.verbatim:
            columns.append(batch.cells[role].cast(pl.Categorical))
        else:
            columns.append(batch.cells[role].str.replace(_NUMBER_AS_LABEL, "$1").cast(pl.Categorical))
    return replace(batch, cells=batch.cells.with_columns(columns))
