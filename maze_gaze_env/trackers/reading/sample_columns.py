"""Which columns of a table of samples to read, from its layout and what the user says."""

from dataclasses import dataclass, replace

from maze_gaze_env.scanpaths.columns import LABELS
from maze_gaze_env.scanpaths.headers import Column, Header, words_of
from maze_gaze_env.scanpaths.table_files import Selection
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.reading.layout import COMBINED, Gaze, OwnFixations, SampleLayout
from maze_gaze_env.trackers.settings import MESSAGE_FLAGS, ImportSettings, flag

SECOND = "right_"  # before the roles of the second of two eyes
EYE_ROLES = ("x", "y", "validity")
GAZE_ROLES = (*EYE_ROLES, *(SECOND + role for role in EYE_ROLES))
SAMPLE_ROLES = (*LABELS, "time", *GAZE_ROLES, "message")
_POSITION_ROLES = ("x", "y", SECOND + "x", SECOND + "y")
_TEXT_ROLES = (*LABELS, "message", "fixation_mark", "fixation_number")


@dataclass(frozen=True)
class SampleColumns:
    selection: Selection
    units: str
    own_fixations: OwnFixations | None


def choose_columns(header: Header, layout: SampleLayout, settings: ImportSettings) -> SampleColumns:
    settings.check_roles(SAMPLE_ROLES)
    columns = settings.choose_columns(header, {**layout.labels, "time": layout.time, **layout.screen_columns})
    signals = _signals(header, layout, settings)
    for prefix, gaze in zip(("", SECOND), signals, strict=False):
        for role, column in _columns_of(header, gaze).items():
            if prefix + role not in settings.columns:
                columns[prefix + role] = column
    _check_pairs(header, columns)
    if not signals and settings.eye != "both":
        columns = _named_eye(header, columns, settings.eye)

    own = _own_fixations(header, layout, signals, settings)
    if own is not None:
        columns |= header.find_all(own.names)
    if "x" not in columns and "fixation_x" not in columns:
        raise UserError(f"{header.path} has no columns of gaze, such as {layout.gaze[0].x[0]!r}: export them too")
    columns = _with_message(header, layout, columns, settings)

    text_roles = list(_TEXT_ROLES)
    if settings.min_validity is None:
        text_roles += ["validity", SECOND + "validity"]
    numeric = [role for role in columns if role not in text_roles]
    rows = {header.find_given(name): value for name, value in layout.sample_rows.items() if header.has(name)}
    rows |= {header.find_given(name): value for name, value in settings.rows.items()}
    units = "unknown"
    if signals:
        units = signals[0].units
    elif own is not None:
        units = own.units
    return SampleColumns(Selection(header, columns, numeric, rows, single_precision=_POSITION_ROLES), units, own)


def named_signal(header: Header, layout: SampleLayout, name: str) -> Gaze | None:
    """The layout's gaze signal whose x is in the column of that name."""
    if not header.has(name):
        return None
    column = header.find_given(name)
    return next((gaze for gaze in _present(header, layout) if header.find(*gaze.x) == column), None)


def _present(header: Header, layout: SampleLayout) -> list[Gaze]:
    return [gaze for gaze in layout.gaze if header.has(*gaze.x) and header.has(*gaze.y)]


def _signals(header: Header, layout: SampleLayout, settings: ImportSettings) -> list[Gaze]:
    """One signal, or the left eye's and the right's. None if the user names columns that the layout lacks."""
    if "x" in settings.named:
        return _named_signals(header, layout, settings)
    present = _present(header, layout)
    if settings.eye != "both":
        of_that_eye = [gaze for gaze in present if gaze.eye == settings.eye]
        if not of_that_eye:
            raise _no_such_eye(header, settings.eye)
        return of_that_eye[:1]
    if not present or present[0].eye == COMBINED:
        return present[:1]
    first = present[0]
    others = [gaze for gaze in present if gaze.eye not in (COMBINED, first.eye) and gaze.units == first.units]
    return [first, *others[:1]]


def _named_signals(header: Header, layout: SampleLayout, settings: ImportSettings) -> list[Gaze]:
    """A named format knows the units and the validity of the columns that the user picks. No other eye joins."""
    if layout.lost is None:
        return []
    names = [settings.named[role] for role in ("x", SECOND + "x") if role in settings.named]
    signals = [gaze for gaze in (named_signal(header, layout, name) for name in names) if gaze is not None]
    if settings.eye != "both" and [gaze.eye for gaze in signals] != [settings.eye]:
        raise UserError(f"--eye and --columns x both choose the gaze of {header.path}: leave out one of them")
    return signals


def _columns_of(header: Header, gaze: Gaze) -> dict[str, Column]:
    columns = header.find_all({"x": gaze.x, "y": gaze.y, "validity": gaze.validity})
    if gaze.parts is not None:
        for role, part in zip(("x", "y"), gaze.parts, strict=True):
            columns[role] = replace(columns[role], part=part)
    return columns


def _check_pairs(header: Header, columns: dict[str, Column]) -> None:
    needs = {"x": "y", "y": "x", "validity": "x"}
    needs |= {SECOND + role: SECOND + other for role, other in needs.items()}
    for role, other in [*needs.items(), (SECOND + "x", "x")]:
        if role in columns and other not in columns:
            raise UserError(f"{header.path} has a column for {role} but none for {other}: name it with --columns")


def _named_eye(header: Header, columns: dict[str, Column], eye: str) -> dict[str, Column]:
    """Keep one eye of those that the user has named, under the first eye's roles."""
    if SECOND + "x" not in columns:
        if "x" in columns and eye in words_of(columns["x"].header):
            return columns
        raise _no_such_eye(header, eye)
    prefix = SECOND if eye == "right" else ""
    others = {role: column for role, column in columns.items() if role not in GAZE_ROLES}
    return others | {role: columns[prefix + role] for role in EYE_ROLES if prefix + role in columns}


def _no_such_eye(header: Header, eye: str) -> UserError:
    return UserError(
        f"{header.path} has no {eye} eye among the columns read: leave out --eye, "
        "or name both eyes with --columns as x, y, right_x and right_y"
    )


def _own_fixations(
    header: Header, layout: SampleLayout, signals: list[Gaze], settings: ImportSettings
) -> OwnFixations | None:
    """Those in the samples' units. They are of both eyes, so they go with no choice of one."""
    if settings.eye != "both" or ("x" in settings.named and not signals):
        return None
    for own in layout.own_fixations:
        if not header.has(*own.marked_by):
            continue
        has_position = header.has(*own.x) and header.has(*own.y)
        if not signals and has_position:
            return own
        if signals and not own.x:
            return own
        if signals and has_position and own.units == signals[0].units:
            return own
    return None


def _with_message(
    header: Header, layout: SampleLayout, columns: dict[str, Column], settings: ImportSettings
) -> dict[str, Column]:
    patterns = settings.given(*MESSAGE_FLAGS)
    if not patterns:
        if "message" in columns:
            raise UserError("--columns message has no effect without --trial-start or --trial-end")
        return columns
    if "message" in columns:
        return columns
    message = layout.message(header)
    if message is None:
        raise UserError(f"{flag(patterns[0])} needs the messages of {header.path}: give --columns message HEADER")
    return columns | {"message": message}
