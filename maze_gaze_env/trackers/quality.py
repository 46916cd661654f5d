"""The quality report that goes with an import."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from more_itertools import map_reduce

from maze_gaze_env.scanpaths import Scanpaths, Trial
from maze_gaze_env.support import palette
from maze_gaze_env.support.files import PathLike, write_or_keep
from maze_gaze_env.support.pages import render_page, svg
from maze_gaze_env.support.words import counted
from maze_gaze_env.trackers.account import Account, describe_detector
from maze_gaze_env.trackers.fixations import Quality

_MOST_POINTS = 1500
_MOST_FIGURES = 60
_BINS = 30


@dataclass(frozen=True)
class SubjectRow:
    """The table's cells, each empty where it is unknown."""

    name: str
    trials: int
    fixations: int
    loss: str
    fixating: str
    offset: str
    duration: str
    amplitude: str
    figure: bytes | None


def write_quality_report(scanpaths: Scanpaths, account: Account, path: PathLike) -> None:
    by_subject = map_reduce(scanpaths, lambda trial: trial.subject)
    names = dict.fromkeys([*by_subject, *(finding.subject for finding in account.findings if finding.subject)])
    subjects = [
        _row(name, scanpaths, by_subject.get(name, []), account.quality.get(name, Quality()), place < _MOST_FIGURES)
        for place, name in enumerate(names)
    ]
    page = render_page(
        Path(__file__).with_name("quality.html"),
        scanpaths=scanpaths,
        detector=describe_detector(scanpaths.detector),
        account=account,
        subjects=subjects,
        counted=counted,
    )
    write_or_keep(path, page.encode())


def _row(name: str, scanpaths: Scanpaths, trials: Sequence[Trial], quality: Quality, drawn: bool) -> SubjectRow:
    durations = np.concatenate([[], *(1000 * trial.duration_s for trial in trials)])
    durations = durations[np.isfinite(durations)]
    amplitudes = np.concatenate([[], *(np.linalg.norm(np.diff(trial.xy, axis=0), axis=1) for trial in trials)])
    figure = None
    if drawn and trials:
        saccades = np.vstack([np.empty((0, 2)), *quality.main_sequence])
        figure = svg(_figure(saccades, amplitudes, durations, scanpaths.units))
    return SubjectRow(
        name,
        trials=len(trials),
        fixations=sum(len(trial.xy) for trial in trials),
        loss=_share(max(0, quality.recorded_s - quality.tracked_s), quality.recorded_s),
        fixating=_share(quality.fixating_s, quality.tracked_s),
        offset=_offset(scanpaths, trials),
        duration=f"{np.median(durations):.0f}" if len(durations) else "",
        amplitude=f"{np.median(amplitudes):.3g}" if len(amplitudes) else "",
        figure=figure,
    )


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole > 0 else ""


def _offset(scanpaths: Scanpaths, trials: Sequence[Trial]) -> str:
    mazes = scanpaths.mazes
    offsets = [trial.xy[0] - mazes[trial.stimulus].entrance for trial in trials if trial.stimulus in mazes]
    if not offsets:
        return ""
    x, y = np.median(offsets, axis=0)
    return f"{x:+z.1f}, {y:+z.1f}"


def _figure(saccades: np.ndarray, amplitudes: np.ndarray, durations: np.ndarray, units: str) -> Figure:
    figure = Figure((11, 2.6))
    figure.subplots_adjust(left=0.06, bottom=0.2, right=0.99, top=0.95, wspace=0.25)
    main, sizes, times = figure.subplots(1, 3)
    _draw_main_sequence(main, saccades)
    _draw_histogram(sizes, amplitudes, f"Distance between fixations ({units})")
    _draw_histogram(times, durations, "Fixation duration (ms)")
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_main_sequence(axes: Axes, saccades: np.ndarray) -> None:
    amplitudes, peaks = saccades[:: len(saccades) // _MOST_POINTS + 1].T
    axes.plot(amplitudes, peaks, ".", color=palette.PATH, markersize=4, alpha=0.6)
    axes.set(xlabel="Saccade amplitude (°)", ylabel="Peak speed (°/s)", xlim=(0, None), ylim=(0, None))
    if len(saccades) == 0:
        note = "The main sequence needs\nsamples in known units"
        axes.text(0.5, 0.5, note, ha="center", va="center", transform=axes.transAxes)


def _draw_histogram(axes: Axes, values: np.ndarray, label: str) -> None:
    """A few outliers should not squeeze the rest into one bin."""
    top = 1.1 * float(np.quantile(values, 0.99)) if len(values) else 0
    axes.hist(values, _BINS, range=(0, top if top > 0 else 1), color=palette.PATH, histtype="stepfilled")
    axes.set(xlabel=label, ylabel="Count")
