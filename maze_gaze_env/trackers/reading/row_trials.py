"""Which rows of a table of samples make each recording block and each trial."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from maze_gaze_env.scanpaths.columns import LABELS
from maze_gaze_env.scanpaths.fixation_rows import TELL_TRIALS_APART
from maze_gaze_env.scanpaths.notation import MISSING
from maze_gaze_env.scanpaths.tables import Table
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.reading.messages import check_patterns_match, trial_name
from maze_gaze_env.trackers.recording import unused_name
from maze_gaze_env.trackers.settings import ImportSettings

_BACKWARDS = f"is earlier than the sample before. {TELL_TRIALS_APART}"
_FEWEST_ROWS = 3  # in a typical trial
_MANY_RUNS = 20


@dataclass(frozen=True)
class Run:
    """An unbroken run of rows with the same labels."""

    first: int
    stop: int
    subject: str
    block: str | None
    trial: str | None
    stimulus: str | None


def with_trials_from_messages(table: Table, settings: ImportSettings) -> Table:
    """With `trial` as --trial-start and --trial-end mark it, and null between trials."""
    messages = table.cells.with_row_index("row").drop_nulls("message").select("row", "message").rows()
    check_patterns_match(table.path, {text for _, text in messages}, settings)
    if settings.trial_start is None:
        raise UserError(f"--trial-end needs --trial-start too, for a table such as {table.path}")
    if "trial" in settings.named:
        raise UserError("--trial-start and --columns trial both say what a trial is: leave out one of them")
    start = re.compile(settings.trial_start)
    taken: set[str] = set()
    marks = {}  # by row: the trial that begins there, or "" where one ends
    for row, text in messages:
        if start.search(text):
            name = trial_name(start, text)
            marks[row] = unused_name(str(len(taken) + 1) if name is None else name, taken)
        elif settings.trial_end is not None and re.search(settings.trial_end, text):
            marks[row] = ""
    trials = pl.repeat(None, len(table), dtype=pl.String, eager=True).scatter(list(marks), list(marks.values()))
    trials = trials.forward_fill().replace("", None).cast(pl.Categorical)
    headers = {**table.headers, "trial": table.headers["message"]}
    return Table(table.path, table.cells.with_columns(trial=trials), headers).without("message")


def without_empty_labels(table: Table) -> Table:
    """A column that is empty throughout labels nothing."""
    return table.without(*(role for role in LABELS if role in table and table.cells[role].is_null().all()))


def block_starts(table: Table, time: np.ndarray, clock_restarts: bool) -> np.ndarray:
    """The rows at which a new clock begins. Time may step back only where a label changes."""
    steps_back = np.r_[False, time[1:] < time[:-1]]
    if not clock_restarts:
        table.refuse("time", pl.Series(steps_back & ~table.changes(*LABELS)), _BACKWARDS)
    return np.flatnonzero(steps_back | table.changes("subject", "block"))


def runs_of(table: Table, time: np.ndarray, blocks: np.ndarray, only_subject: str) -> list[Run]:
    """Of the rows that are in a trial, each run with a `trial` of its own."""
    is_first = table.changes(*LABELS)
    is_first[blocks] = True
    firsts = np.flatnonzero(is_first)
    stops = np.r_[firsts[1:], len(table)]
    if len(firsts) > _MANY_RUNS and np.median(stops - firsts) < _FEWEST_ROWS:
        headers = " or ".join(repr(table.headers[role]) for role in LABELS if role in table)
        raise UserError(f"in {table.path}, {headers} changes on nearly every row: keep each trial's rows together")
    labelled = table.filter(pl.Series(is_first))
    labels = {role: _labels(labelled, role) for role in ("block", "trial", "stimulus")}
    subjects = labelled.labels("subject").to_list() if "subject" in table else [only_subject] * len(firsts)
    runs = [Run(*run) for run in zip(firsts.tolist(), stops.tolist(), subjects, *labels.values(), strict=True)]
    if "trial" in table:
        runs = [run for run in runs if run.trial is not None]
        _check_no_trial_goes_back(table, time, runs)
        return list(_named(runs))
    if "stimulus" in table:
        runs = [run for run in runs if run.stimulus is not None]
    return list(_numbered(runs))


def _labels(table: Table, role: str) -> list[str | None]:
    if role not in table:
        return [None] * len(table)
    return [None if label is None or label.lower() in MISSING else label for label in table.cells[role]]


def _check_no_trial_goes_back(table: Table, time: np.ndarray, runs: Sequence[Run]) -> None:
    last_times: dict[tuple[str | None, ...], float] = {}
    for run in runs:
        key = (run.subject, run.block, run.trial, run.stimulus)
        if time[run.first] < last_times.get(key, -np.inf):
            raise table.error(
                "time", run.first, f"is earlier than trial {run.trial}'s last sample. {TELL_TRIALS_APART}"
            )
        last_times[key] = time[run.stop - 1]


def _named(runs: Sequence[Run]) -> Iterator[Run]:
    """Block 2's trial 1 is "2/1" if blocks reuse their trials' names, and a trial that comes back is "1 (2)"."""
    trials = {(run.subject, run.trial) for run in runs}
    reused = len({(run.subject, run.block, run.trial) for run in runs}) > len(trials)
    taken: defaultdict[tuple[str, str | None], set[str]] = defaultdict(set)
    for run in runs:
        name = f"{run.block}/{run.trial}" if reused else str(run.trial)
        yield replace(run, trial=unused_name(name, taken[run.subject, run.stimulus]))


def _numbered(runs: Sequence[Run]) -> Iterator[Run]:
    counts: Counter[str] = Counter()
    for run in runs:
        counts[run.subject] += 1
        yield replace(run, trial=str(counts[run.subject]))


def stretches(starts: np.ndarray, stop: int) -> list[slice]:
    return [slice(*ends) for ends in itertools.pairwise([*starts.tolist(), stop])]
