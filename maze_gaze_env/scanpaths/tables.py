"""A table's cells as labels and numbers, however a spreadsheet has spelled them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import polars as pl

from maze_gaze_env.support.errors import UserError

_MISSING = ["", ".", "na", "n/a", "#n/a", "nan", "null", "none"]
FORMULA = r"'*[=+\-@\t\r]"  # a spreadsheet runs a cell that starts so, unless an apostrophe comes first
_SUMMARY = r"^(grand )?(totals?|sum|mean|average):?$"
_GROUPED = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"

Names = Mapping[str, Sequence[str]]  # for each role that a column can play, the headers it may have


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
        return self.cells[role].str.replace(f"^'({FORMULA})", "$1")

    def tidied(self, *roles: str) -> "Table":
        """With labels that a spreadsheet took for numbers put back. Totals and respelled labels are refused."""
        cells = self.cells.with_columns(pl.col(r).str.replace(r"^(\d+)[.,]0+$", "$1") for r in roles if r in self)
        for labels in cells.select(role for role in roles if role in self):
            spellings = labels.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
            if spellings.tail(1).str.contains(_SUMMARY).any():
                last_alone = labels.is_unique() & (cells["line"] == cells["line"][-1])
                self.refuse(labels.name, last_alone, "looks like a summary: remove it")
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
            raise UserError(f"{self.path}, line {line}: {self.headers[role]}{shown} {fault}")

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
