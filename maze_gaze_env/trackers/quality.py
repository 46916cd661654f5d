"""The quality report that goes with an import."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from more_itertools import map_reduce

from maze_gaze_env.scanpaths import Scanpaths, Trial
from maze_gaze_env.support import palette
from maze_gaze_env.support.files import PathLike, write_or_keep
from maze_gaze_env.support.pages import render_page, svg
from maze_gaze_env.trackers.fixations import Quality

_MOST_POINTS, _MOST_FIGURES = 1500, 60


def write_quality_report(scanpaths: Scanpaths, quality: Mapping[str, Quality], path: PathLike) -> None:
    excluded, by_subject = scanpaths.notes.get("excluded", []), map_reduce(scanpaths, lambda trial: trial.subject)
    subjects = []
    for i, name in enumerate(dict.fromkeys([*by_subject, *(row["subject"] for row in excluded)])):
        trials, drawn = by_subject.get(name, []), i < _MOST_FIGURES
        subjects.append({"name": name, **_describe(scanpaths, trials, quality.get(name, Quality()), drawn)})
    template = Path(__file__).with_name("quality.html")
    page = render_page(template, scanpaths=scanpaths, subjects=subjects, excluded=excluded)
    write_or_keep(path, page.encode())


def _describe(scanpaths: Scanpaths, trials: list[Trial], quality: Quality, drawn: bool) -> dict[str, Any]:
    durations = np.concatenate([[], *(1000 * trial.duration_s for trial in trials)])
    durations = durations[np.isfinite(durations)]
    amplitudes = np.concatenate([[], *(np.linalg.norm(np.diff(trial.xy, axis=0), axis=1) for trial in trials)])
    saccades = np.vstack([np.empty((0, 2)), *quality.main_sequence])
    offsets = np.array(
        [t.xy[0] - scanpaths.mazes[t.stimulus].entrance for t in trials if t.stimulus in scanpaths.mazes]
    )
    return {
        "trials": len(trials),
        "fixations": sum(len(trial.xy) for trial in trials),
        "loss": f"{np.mean(quality.loss):.1%}" if quality.loss else "",
        "offset": "{:+z.1f}, {:+z.1f}".format(*np.median(offsets, axis=0)) if len(offsets) else "",
        "duration": f"{np.median(durations):.0f}" if len(durations) else "",
        "amplitude": f"{np.median(amplitudes):.3g}" if len(amplitudes) else "",
        "figure": svg(_figure(saccades, amplitudes, durations, scanpaths.units)) if drawn and trials else None,
    }


def _figure(saccades: np.ndarray, amplitudes: np.ndarray, durations: np.ndarray, units: str) -> Figure:
    figure = Figure((11, 2.6))
    figure.subplots_adjust(0.06, 0.2, 0.99, 0.95, wspace=0.25)
    main, sizes, times = figure.subplots(1, 3)
    main.plot(*saccades[:: len(saccades) // _MOST_POINTS + 1].T, ".", color=palette.PATH, markersize=4, alpha=0.6)
    main.set(xlabel="Saccade amplitude (°)", ylabel="Peak speed (°/s)", xlim=(0, None), ylim=(0, None))
    if not len(saccades):
        note = "The main sequence needs\nsamples in known units"
        main.text(0.5, 0.5, note, ha="center", va="center", transform=main.transAxes)
    for axes, values, label in [
        (sizes, amplitudes, f"Distance between fixations ({units})"),
        (times, durations, "Fixation duration (ms)"),
    ]:
        top = 1.1 * np.quantile(values, 0.99) if values.any() else 1
        axes.hist(values, 30, range=(0, top), color=palette.PATH, histtype="stepfilled")
        axes.set(xlabel=label, ylabel="Count")
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    return figure
