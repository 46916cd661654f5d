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
_TYPICAL_DURATION_S = (0.005, 60.0)  # with a median outside these, the unit is wrong

_END = pl.col("onset_s") + pl.col("duration_s").fill_null(0)
_GOES_BACK = pl.col("onset_s") <= pl.col("onset_s").shift()
_OVERLAPS = pl.col("onset_s") < _END.shift() - ROUNDING_S


def own_rows(table: Table, settings: TableSettings) -> pl.DataFrame:
    """Of a table that we wrote. Positions may be null, and `index` only orders a trial's fixations."""
    return _indexed(_labelled(_timed(table, settings), pl.lit(False))).cells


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
        table = _labelled(table, pl.lit(False))
    _check_unbroken(table)
    table = _indexed(table)
    _check_order(table)
    if layout.counts_from_trial_start:
        return table.cells
    return _from_trial_start(table.cells)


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


def _labelled(table: Table, begins_trial: pl.Expr) -> Table:
    """With no trial column, a trial is an unbroken run of rows, up to the next that `begins_trial`."""
    file_name = pl.lit(bare_name(table.path))
    table = _with(table, **{role: table.labels(role) for role in TRIAL_KEY if role in table})
    if "subject" not in table:
        table = _with(table, subject=file_name)
    if "trial" in table:
        table = _with(table, trial=_trial_in_block(table))
    if "stimulus" not in table:
        table = _with(table, stimulus=pl.col("trial") if "trial" in table else file_name)
    if "trial" not in table:
        labels = [role for role in LABELS if role in table.cells]
        table = _with(table, run=pl.struct(*labels, begins_trial.cum_sum().alias("restarts")).rle_id())
        table = _with(table, trial=pl.col("run").rank("dense").over("subject").cast(pl.String))
    return table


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
    if "trial" not in table:
        return
    run = pl.struct(TRIAL_KEY).rle_id()
    comes_back = pl.col("run") != pl.col("run").first().over(TRIAL_KEY)
    if "index" in table:
        span = pl.col("index").max() - pl.col("index").min() + 1
        comes_back &= (span != pl.len()).over(TRIAL_KEY)
    bad = table.cells.with_columns(run=run).select(comes_back).to_series()
    table.refuse("trial", bad, f"comes back after other rows. {TELL_TRIALS_APART}")


def _indexed(table: Table) -> Table:
    if "index" not in table:
        return _with(table, index=pl.col("line"))
    placed = table.cells["x"].is_not_null()
    repeated = ~table.cells.select(pl.struct(*TRIAL_KEY, "index").is_first_distinct()).to_series()
    table.refuse("index", placed & table.cells["index"].is_null(), "is empty")
    table.refuse("index", placed & repeated, f"is repeated in its trial. {TELL_TRIALS_APART}")
    return table


def _check_order(table: Table) -> None:
    if "onset" not in table:
        return
    timed = replace(table, cells=table.cells.drop_nulls("onset_s").sort("index", "line"))
    faults = timed.cells.select(back=_GOES_BACK.over(TRIAL_KEY), overlap=_OVERLAPS.over(TRIAL_KEY))
    timed.refuse("onset", faults["back"], f"is no later than the fixation before. {TELL_TRIALS_APART}")
    timed.refuse("onset", faults["overlap"], f"is before the previous fixation ends. {_TWO_UNITS}")


def _from_trial_start(rows: pl.DataFrame) -> pl.DataFrame:
    """A table on the session's clock does not say when a trial starts, so its first fixation stands for that."""
    trials = rows.group_by(TRIAL_KEY, maintain_order=True).agg(start=pl.col("onset_s").min(), end=_END.max())
    follows = pl.col("start") >= pl.col("end").shift() - ROUNDING_S
    never_restarts = (pl.len() > 1) & follows.all()
    starts_late = pl.col("start").median() > _LATEST_FIRST_ONSET_S
    subjects = trials.group_by("subject").agg(session_clock=never_restarts | starts_late).filter("session_clock")
    on_session_clock = pl.col("subject").is_in(subjects["subject"].to_list())
    from_first = (pl.col("onset_s") - pl.col("onset_s").min().over(TRIAL_KEY)).round(6)
    return rows.with_columns(onset_s=pl.when(on_session_clock).then(from_first).otherwise("onset_s"))
