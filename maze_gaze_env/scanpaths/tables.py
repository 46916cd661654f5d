"""A table's columns under their roles, with the line that each row came from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from maze_gaze_env.support.errors import UserError

FORMULA = r"'*[=+\-@\t\r]"  # a spreadsheet runs a cell that starts so, unless an apostrophe comes first
_SUMMARY = r"^(grand )?(totals?|sum|mean|average):?$"


@dataclass(frozen=True)
class Table:
    path: Path
    cells: pl.DataFrame  # a column for each role, null where empty, and `line`
    headers: Mapping[str, str]  # by role, as the file spells them
    unshown: tuple[str, ...] = ()  # roles whose values are no longer the file's, so a message does not quote them

    def __contains__(self, role: str) -> bool:
        return role in self.headers

    def __len__(self) -> int:
        return len(self.cells)

    def filter(self, keep: pl.Series | pl.Expr) -> Table:
        return replace(self, cells=self.cells.filter(keep))

    def without(self, *roles: str) -> Table:
        headers = {role: header for role, header in self.headers.items() if role not in roles}
        return replace(self, cells=self.cells.drop(roles, strict=False), headers=headers)

    def copy_into(self, array: np.ndarray, role: str) -> None:
        """A column of numbers, with NaN where it is empty. It is stored in pieces, which are never joined."""
        start = 0
        for piece in self.cells[role].get_chunks():
            array[start : start + len(piece)] = piece.to_numpy()
            start += len(piece)

    def changes(self, *roles: str) -> np.ndarray:
        """Whether each row is the first, or differs from the one before in any of these columns that are there."""
        changes = np.zeros(len(self), bool)
        for role in roles:
            if role in self.cells:
                codes = self.cells[role].to_physical()
                changes |= codes.ne_missing(codes.shift()).to_numpy()
        changes[0] = True
        return changes

    def labels(self, role: str) -> pl.Series:
        self.refuse(role, self.cells[role].is_null(), "is empty")
        return self.cells[role].cast(pl.String).str.replace(f"^'({FORMULA})", "$1")

    def check_labels(self, *roles: str) -> None:
        """Refuse a last row of totals, and a label that is spelled in two ways."""
        for role in roles:
            if role not in self:
                continue
            firsts = self.filter(pl.col(role).is_first_distinct())
            labels = firsts.cells[role].cast(pl.String)
            spellings = labels.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
            only_on_last_row = firsts.cells["line"] == self.cells["line"][-1]
            firsts.refuse(role, only_on_last_row & spellings.str.contains(_SUMMARY), "looks like a summary: remove it")
            respelled = ~spellings.is_first_distinct()
            firsts.refuse(role, respelled, "is spelled another way above: make them alike, or unlike")

    def refuse(self, role: str, bad: pl.Series, fault: str) -> None:
        """Raise for the first row that is `bad`."""
        if bad.any():
            raise self.error(role, bad.arg_true()[0], fault)

    def error(self, role: str, row: int, fault: str) -> UserError:
        line, value = self.cells.select("line", role).row(row)
        cell = self.headers[role]
        if role in self.unshown:
            value = None
        if isinstance(value, float):
            cell += f" '{value:.15g}'"
        elif value is not None:
            cell += f" {value!r}"
        return UserError(f"{self.path}, line {line}: {cell} {fault}")
