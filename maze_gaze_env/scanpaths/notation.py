"""Cells as numbers, whether a point or a comma marks their decimals."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto

import polars as pl

from maze_gaze_env.scanpaths.tables import Table

MISSING = ["", ".", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"]
_COMMA_NUMBER = r"^[-+−]?[\d.]*,\d+([eE][-+]?\d+)?$"
_COMMA_THOUSANDS = r"^[-+−]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
_POINT_THOUSANDS = r"^[-+−]?[1-9]\d{0,2}(\.\d{3})+$"
_POINT_THOUSANDS_AND_COMMA = r"^[-+−]?[1-9]\d{0,2}(\.\d{3})+,\d+$"
_WHOLE = r"^[-+−]?[1-9]\d{0,2}$"
_AMBIGUOUS = "may have decimals or thousands: save with decimal points, and no mark between thousands"


class Decimals(Enum):
    POINT = auto()
    COMMA = auto()
    UNSETTLED = auto()  # any mark is followed by three digits, as in 1,234 and 1.200


def decimals_of(batches: Iterable[Table], roles: Sequence[str]) -> Decimals:
    """From the first rows that settle it."""
    for batch in batches:
        if not roles:
            break
        cells = pl.concat(batch.cells[role].alias("cell") for role in roles)
        if (cells.str.contains(_COMMA_NUMBER) & ~cells.str.contains(_COMMA_THOUSANDS)).any():
            return Decimals.COMMA
        if (cells.str.contains(r"\.\d") & ~cells.str.contains(_POINT_THOUSANDS)).any():
            return Decimals.POINT
    return Decimals.UNSETTLED


def numbers(batch: Table, role: str, decimals: Decimals, separator: str | None) -> pl.Series:
    """A column of text as floats, null where missing."""
    text = batch.cells[role].str.replace("−", "-", literal=True)
    if decimals is Decimals.COMMA:
        has_stray_point = text.str.contains(r"\.\d") & ~text.str.contains(_POINT_THOUSANDS_AND_COMMA)
        batch.refuse(role, has_stray_point, "has a point, but other numbers have decimal commas")
        text = text.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
    elif decimals is Decimals.UNSETTLED:
        _refuse_ambiguous(batch, role, separator)
    elif text.str.contains(",", literal=True).any():
        decimal_comma = text.str.contains(_COMMA_NUMBER) & ~text.str.contains(_COMMA_THOUSANDS)
        batch.refuse(role, decimal_comma, "has a decimal comma, but other numbers have points")
        text = text.zip_with(~text.str.contains(_COMMA_THOUSANDS), text.str.replace_all(",", "", literal=True))

    parsed = text.cast(pl.Float64, strict=False).fill_nan(None)
    if parsed.null_count() > text.null_count():
        batch.refuse(role, parsed.is_null() & ~text.str.to_lowercase().is_in(MISSING), "is not a number")
    batch.refuse(role, parsed.is_infinite(), "is not finite")
    return parsed


def _refuse_ambiguous(batch: Table, role: str, separator: str | None) -> None:
    text = batch.cells[role]
    batch.refuse(role, text.str.contains(_COMMA_THOUSANDS), _AMBIGUOUS)
    if separator in (",", None):  # where points group thousands, commas part no cells. A workbook holds true numbers
        return
    # A program that prints three decimals prints them for every number, but 900 has no thousands to mark.
    if separator == ";" or text.str.contains(_WHOLE).any():
        batch.refuse(role, text.str.contains(_POINT_THOUSANDS), _AMBIGUOUS)
