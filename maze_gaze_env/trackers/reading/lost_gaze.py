"""Which samples of a table are lost. Where a code could mean either, the user is asked."""

import numpy as np
import polars as pl

from maze_gaze_env.scanpaths.columns import NO_COLUMN
from maze_gaze_env.scanpaths.detection import has_position
from maze_gaze_env.scanpaths.notation import MISSING
from maze_gaze_env.scanpaths.tables import Table
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.reading.layout import Lost
from maze_gaze_env.trackers.reading.sample_columns import SECOND
from maze_gaze_env.trackers.settings import ImportSettings

OLD_TOBII_LOST = ("2", "3", "4")  # of its codes from 0 to 4
_OLD_TOBII_CODES = {"0", "1", *OLD_TOBII_LOST}
_LOST_WORDS = ("invalid", "false")
_TRACKED_WORDS = ("valid", "true")
_NOWHERE = (-1.0, -1.0)
_CORNER = (0.0, 0.0)
_CODES_SHOWN = 5


def read_eyes(table: Table, lost: Lost | None, settings: ImportSettings) -> np.ndarray:
    """(eyes, n, 2) positions, NaN where lost. `lost` is None if the format has no convention."""
    prefixes = [prefix for prefix in ("", SECOND) if prefix + "x" in table]
    if not any(prefix + "validity" in table for prefix in prefixes):
        settings.refuse(("lost_codes", "min_validity"), table.path, "where no column is read as validity")
        if lost is not None and lost.at_any_position and "validity" not in settings.columns:
            raise UserError(
                f"{table.path} lacks the validity column of {table.headers['x']!r}, which alone tells lost gaze: "
                f"export it too, or if no gaze was lost give --columns validity {NO_COLUMN}"
            )
    _check_codes_occur(table, prefixes, settings)
    eyes = np.empty((len(prefixes), len(table), 2), np.float32)
    for xy, prefix in zip(eyes, prefixes, strict=True):
        table.copy_into(xy[:, 0], prefix + "x")
        table.copy_into(xy[:, 1], prefix + "y")
        for point in _lost_points(lost, settings):
            xy[_is_at(xy, point)] = np.nan
        has_validity = prefix + "validity" in table
        if has_validity:
            xy[_is_invalid(table, prefix + "validity", has_position(xy), lost, settings)] = np.nan
        if lost is None and settings.lost_at is None:
            _lose_zeros(table, prefix + "x", xy, has_validity or settings.origin in ("top_left", "bottom_left"))
        xy[~has_position(xy)] = np.nan
    return eyes


def _lost_points(lost: Lost | None, settings: ImportSettings) -> list[tuple[float, float]]:
    if settings.lost_at == "nowhere":
        return []
    points = [_NOWHERE] if lost is None else list(lost.at)
    if isinstance(settings.lost_at, tuple):
        points.append(settings.lost_at)
    return points


def _is_at(xy: np.ndarray, point: tuple[float, float]) -> np.ndarray:
    x, y = point
    return (xy[:, 0] == x) & (xy[:, 1] == y)


def _lose_zeros(table: Table, role: str, xy: np.ndarray, is_surely_lost: bool) -> None:
    """Nobody looks at exactly a screen's corner, but (0, 0) may be its centre."""
    at_zero = _is_at(xy, _CORNER)
    if not is_surely_lost:
        question = "puts gaze at exactly (0, 0). If that means lost, give --lost-at 0 0. If not, --lost-at nowhere"
        table.refuse(role, pl.Series(at_zero), question)
    xy[at_zero] = np.nan


def _codes(table: Table, role: str) -> pl.Series:
    return table.cells[role].cast(pl.String).str.to_lowercase().fill_null("")


def _check_codes_occur(table: Table, prefixes: list[str], settings: ImportSettings) -> None:
    """A misspelt word would mark nothing as lost. A number may well be absent from a good recording."""
    if settings.lost_codes and settings.min_validity is not None:
        raise UserError("--lost-codes and --min-validity both say what is lost: leave out one of them")
    roles = [prefix + "validity" for prefix in prefixes if prefix + "validity" in table]
    for code in settings.lost_codes:
        if not code.lstrip("-").isdigit() and not any(code.lower() in _codes(table, role) for role in roles):
            raise UserError(f"--lost-codes {code!r} is nowhere under {table.headers[roles[0]]!r} in {table.path}")


def _is_invalid(table: Table, role: str, placed: np.ndarray, lost: Lost | None, settings: ImportSettings) -> np.ndarray:
    if settings.min_validity is not None:
        return (table.cells[role] < settings.min_validity).fill_null(True).to_numpy()
    codes = _codes(table, role)
    if settings.lost_codes:
        lost_codes = [code.lower() for code in settings.lost_codes]
    elif lost is not None:
        lost_codes = list(lost.codes)
    else:
        lost_codes = _evident_codes(table, role, codes.filter(pl.Series(placed) & ~codes.is_in(MISSING)))
    return codes.is_in([*lost_codes, *MISSING]).to_numpy()


def _evident_codes(table: Table, role: str, codes: pl.Series) -> list[str]:
    """The codes for lost gaze, if those of the samples that have a position leave no doubt."""
    found = set(codes.unique())
    if found <= {*_LOST_WORDS, *_TRACKED_WORDS}:
        return list(_LOST_WORDS)
    if found <= {"0"} or found <= {"1"}:
        return []
    if "4" in found and found <= _OLD_TOBII_CODES and codes.mode().to_list() == ["0"]:
        return list(OLD_TOBII_LOST)
    shown = ", ".join(sorted(found)[:_CODES_SHOWN])
    raise UserError(
        f"{table.path} does not say which values of {table.headers[role]!r} ({shown}) mean lost gaze: "
        "give them, as in --lost-codes 0, or for a confidence give a limit, as in --min-validity 0.6"
    )
