"""A table with a row for each fixation, as the columns of `Scanpaths`. What it leaves unsaid is filled in."""

from dataclasses import replace

import polars as pl

from maze_gaze_env.scanpaths.columns import LABELS, NO_COLUMN, TableSettings, seconds_per_unit
from maze_gaze_env.scanpaths.fixation_layouts import FixationLayout, usual_time_unit
from maze_gaze_env.scanpaths.record import TRIAL_KEY
from maze_gaze_env.scanpaths.tables import Table
from maze_gaze_env.scanpaths.text_files import bare_name
from maze_gaze_env.support.errors import UserError

ROUNDING_S = 0.0015  # fixations may seem to overlap by this much, since their times are rounded
TELL_TRIALS_APART = "If another column tells trials apart, name it with --columns as trial, block or subject"
_TWO_UNITS = "If onsets and durations differ in unit, give --onset-unit and --duration-unit"
_LATEST_FIRST_ONSET_S = 10.0  # trials whose first fixations come later are on the session's clock
_LEAST_GAP_SHARE = 0.1  # of a fixation's duration. If the next typically begins sooner, a unit is wrong
_TYPICAL_DURATION_S = (0.005, 60.0)  # with a median outside these, the unit is wrong

_END = pl.col("onset_s") + pl.col("duration_s").fill_null(0)
_SAME_SCANPATH = pl.col("scanpath") == pl.col("scanpath").shift()
_GOES_BACK = pl.col("onset_s") <= pl.col("onset_s").shift()
_OVERLAPS = pl.col("onset_s") < _END.shift() - ROUNDING_S


def own_rows(table: Table, settings: TableSettings) -> pl.DataFrame:
    """Of a table that we wrote. Positions may be null. The rows of each `scanpath` are together and in order."""
    return _ordered(_labelled(_timed(table, settings))).cells


def foreign_rows(table: Table, layout: FixationLayout, settings: TableSettings) -> pl.DataFrame:
    """As `own_rows`, of another program's table. Rows that cannot be one scanpath are refused."""
    table.check_labels(*LABELS)
    table = _timed(table, settings)
    _check_typical_duration(table)
    if layout.counts_from_trial_start:
        _check_trials_are_marked(table, settings)
        table = _without_false_trials(table, settings)
        table = _labelled(table, _starts_again(table))
    else:
        table = _labelled(table)
    _check_unbroken(table)
    table = _ordered(table)
    _check_order(table)
    if layout.counts_from_trial_start:
        return table.cells
    return _from_trial_start(table)


def _with(table: Table, **columns: pl.Expr | pl.Series) -> Table:
    return replace(table, cells=table.cells.with_columns(**columns))


def _timed(table: Table, settings: TableSettings) -> Table:
    """With `onset_s` and `duration_s`, which are null if unknown."""
    if "duration" in table:
        table.refuse("duration", table.cells["duration"] < 0, "is negative")
    roles = [role for role in ("onset", "duration") if role in table and table.cells[role].is_not_null().any()]
    units = seconds_per_unit(table, {role: usual_time_unit(table.headers[role]) for role in roles}, settings)
    seconds = dict.fromkeys(["onset_s", "duration_s"], pl.lit(None, pl.Float64))
    for role, unit in units.items():
        if unit == 1:
            seconds[f"{role}_s"] = pl.col(role)
        else:
            seconds[f"{role}_s"] = (pl.col(role) * unit).round(9)
    return _with(table, **seconds)


def _check_typical_duration(table: Table) -> None:
    typical = table.cells.select(pl.col("duration_s").median()).item()
    shortest, longest = _TYPICAL_DURATION_S
    if typical is not None and not shortest <= typical <= longest:
        header = table.headers["duration"]
        raise UserError(
            f"fixations in {table.path} would typically last {typical:.3g} s: check the unit of {header!r}. "
            f"{_TWO_UNITS}"
        )


def _check_trials_are_marked(table: Table, settings: TableSettings) -> None:
    marked = any(role in table for role in ("trial", "stimulus", "onset", "index"))
    if not marked and "trial" not in settings.columns:
        raise UserError(
            f"nothing in {table.path} tells its trials apart: export TRIAL_INDEX too, or give --columns trial HEADER. "
            f"If each subject has one trial, give --columns trial {NO_COLUMN}"
        )


def _without_false_trials(table: Table, settings: TableSettings) -> Table:
    """A variable of the experiment's may be called trial, and yet repeat. Then onsets or indices tell the trials."""
    if "trial" not in table or "trial" in settings.columns or table.headers["trial"] == "TRIAL_INDEX":
        return table
    labels = [role for role in LABELS if role in table]
    repeats = table.cells.select(_starts_again(table).over(labels).any()).item()
    return table.without("trial") if repeats else table


def _starts_again(table: Table) -> pl.Expr:
    again = _GOES_BACK | _OVERLAPS
    if "index" in table:
        again |= pl.col("index") <= pl.col("index").shift()
    return again.fill_null(False)


def _labelled(table: Table, begins_trial: pl.Expr | None = None) -> Table:
    """With every label, the number of each unbroken `run` of rows, and the number of its `scanpath`.

    With no trial column, each run is a trial, up to the next row that `begins_trial`.
    """
    is_first = pl.Series(table.changes(*LABELS))
    if begins_trial is not None and "trial" not in table:
        is_first |= table.cells.select(begins_trial).to_series()
    runs = table.filter(is_first)
    file_name = pl.lit(bare_name(table.path))
    runs = _with(runs, **{role: runs.labels(role) for role in TRIAL_KEY if role in table})
    if "subject" not in table:
        runs = _with(runs, subject=file_name)
    if "trial" in table:
        runs = _with(runs, trial=_trial_in_block(runs))
    else:
        runs = _with(runs, trial=pl.col("line").rank("ordinal").over("subject").cast(pl.String))
    if "stimulus" not in table:
        runs = _with(runs, stimulus=pl.col("trial") if "trial" in table else file_name)
    first_run = pl.col("run").first().over(TRIAL_KEY)
    labels = runs.cells.with_row_index("run").select(pl.col(TRIAL_KEY).cast(pl.Categorical), "run", scanpath=first_run)
    return _with(table, **labels[is_first.cum_sum() - 1].to_dict())


def _trial_in_block(table: Table) -> pl.Expr:
    """As "2/1" for block 2's trial 1, if blocks reuse their trials' names."""
    if "block" not in table:
        return pl.col("trial")
    reused = table.cells.select(pl.col("block").n_unique().over("subject", "trial").max()).item() > 1
    if not reused:
        return pl.col("trial")
    return pl.concat_str(pl.lit(table.labels("block")), "trial", separator="/")


def _check_unbroken(table: Table) -> None:
    """A trial's rows lie together, unless an index that skips no number says that they belong together."""
    comes_back = table.cells["run"] != table.cells["scanpath"]
    if "index" in table and comes_back.any():
        span = pl.col("index").max() - pl.col("index").min() + 1
        comes_back &= table.cells.select((span != pl.len()).over("scanpath")).to_series()
    table.refuse("trial", comes_back, f"comes back after other rows. {TELL_TRIALS_APART}")


def _ordered(table: Table) -> Table:
    """Each scanpath's rows together: by their index if they have one, and otherwise as they are."""
    if "index" in table:
        table.refuse("index", table.cells["x"].is_not_null() & table.cells["index"].is_null(), "is empty")
    order = ["scanpath", "index"] if "index" in table else ["scanpath"]
    goes_back = pl.col("scanpath") < pl.col("scanpath").shift()
    if "index" in table:
        goes_back |= _SAME_SCANPATH & (pl.col("index") < pl.col("index").shift())
    if table.cells.select(goes_back.any()).item():
        table = replace(table, cells=table.cells.sort(order, maintain_order=True))
    if "index" in table:
        repeated = _SAME_SCANPATH & (pl.col("index") == pl.col("index").shift()) & pl.col("x").is_not_null()
        table.refuse(
            "index", table.cells.select(repeated).to_series(), f"is repeated in its trial. {TELL_TRIALS_APART}"
        )
    return table


def _check_order(table: Table) -> None:
    if "onset" not in table:
        return
    if table.cells["onset_s"].has_nulls():
        table = table.filter(pl.col("onset_s").is_not_null())
    goes_back = table.cells.select(_SAME_SCANPATH & _GOES_BACK).to_series()
    table.refuse("onset", goes_back, f"is no later than the fixation before. {TELL_TRIALS_APART}")
    gap = pl.col("onset_s") - pl.col("onset_s").shift()
    gap_share = table.cells.select((gap / pl.col("duration_s").shift()).filter(_SAME_SCANPATH).median()).item()
    if gap_share is not None and gap_share < _LEAST_GAP_SHARE:
        raise UserError(f"most fixations in {table.path} would begin long before the previous one ends. {_TWO_UNITS}")


def _from_trial_start(table: Table) -> pl.DataFrame:
    """A table on the session's clock does not say when a trial starts, so its first fixation stands for that."""
    is_first = pl.Series(table.changes("scanpath"))
    firsts = table.cells.filter(is_first)
    lasts = table.cells.filter(is_first.shift(-1, fill_value=True))
    trials = firsts.select("subject", start="onset_s").hstack(lasts.select(end=_END))
    follows = pl.col("start") >= pl.col("end").shift() - ROUNDING_S
    never_restarts = (pl.len() > 1) & follows.all()
    starts_late = pl.col("start").median() > _LATEST_FIRST_ONSET_S
    on_session_clock = (never_restarts | starts_late).over("subject")
    zeros = trials.select(pl.when(on_session_clock).then("start").fill_null(0)).to_series()
    if not (zeros != 0).any():
        return table.cells
    return table.cells.with_columns(onset_s=(pl.col("onset_s") - zeros.gather(is_first.cum_sum() - 1)).round(6))
