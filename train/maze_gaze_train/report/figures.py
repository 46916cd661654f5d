"""The report's figures, made without pyplot so that no display or global state is touched."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from maze_gaze_train.report.distances import Distances
from maze_gaze_train.scoring.behaviour import Behaviour, bins
from maze_gaze_train.scoring.results import OTHER_PEOPLE

_HISTOGRAMS = {
    "amplitude": "Saccade amplitude (px)",
    "direction": "Saccade direction (°, anticlockwise from right)",
    "count": "Saccades in a trial",
}
_TALLEST_SHARE = 0.6
_COLOURS = 10  # in Matplotlib's cycle
_DASHES = ["-", "--", ":"]

Style = dict[str, Any]


def matrix_figure(distances: Distances) -> Figure:
    """Distances between all subjects and agents: the paper's Figure 3."""
    labels = distances.labels
    inches = float(np.clip(0.3 * len(labels) + 2, 4, 9))
    figure = Figure((inches * len(distances.matrices) + 1, inches), layout="constrained")
    (panels,) = figure.subplots(1, len(distances.matrices), squeeze=False)
    text = {"fontsize": min(9, 300 / len(labels)), "parse_math": False}
    for axes, (metric, matrix) in zip(panels, distances.matrices.items(), strict=True):
        image = axes.imshow(matrix, cmap="viridis", vmax=_top_of_scale(matrix), interpolation="none")
        figure.colorbar(image, shrink=0.7, extend="max", label="px²" if metric == "area" else "px")
        axes.set_title(metric.replace("_", " "))
        axes.set_xticks(range(len(labels)), labels, rotation=90, **text)
        axes.set_yticks(range(len(labels)), labels, **text)
    return figure


def behaviour_figure(behaviour: Mapping[str, Behaviour], size: int) -> Figure:
    """Saccade statistics, corner cutting and success by path length, in mazes of `size` cells a side."""
    figure = Figure((12, 6.5), layout="constrained")
    histograms, (cutting, success, legend) = figure.subplots(2, 3)
    styles = {name: _style(name, place) for place, name in enumerate(behaviour)}

    for axes, (key, label) in zip(histograms, _HISTOGRAMS.items(), strict=True):
        edges = bins(size)[key]
        middles = (edges[:-1] + edges[1:]) / 2
        for name, own in behaviour.items():
            axes.plot(middles, getattr(own, key), **styles[name])
        _, top = axes.get_ylim()
        axes.set(xlabel=label, ylabel="Share", ylim=(0, min(top, _TALLEST_SHARE)))

    _draw_corner_cutting(cutting, behaviour, styles)

    for name, own in behaviour.items():
        lengths, shares = zip(*own.success_by_length, strict=True)
        success.plot(lengths, shares, **styles[name])
    success.set(xlabel="Cells in the solution", ylabel="Success", ylim=(-0.03, 1.03))

    columns = 1 + len(behaviour) // 12
    key = legend.legend(success.lines, list(behaviour), loc="center", frameon=False, ncols=columns, fontsize=9)
    for text in key.get_texts():
        text.set_parse_math(False)
    legend.set_axis_off()

    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _top_of_scale(matrix: np.ndarray) -> float | None:
    """One wild row, such as `random`, would flatten the colours of all the rest."""
    known = matrix[np.isfinite(matrix)]
    if not known.any():
        return None
    return float(min(known.max(), 2 * np.median(known)))


def _style(name: str, place: int) -> Style:
    if name == OTHER_PEOPLE:
        return {"color": "black", "linewidth": 3, "zorder": 3}
    return {"color": f"C{place}", "linestyle": _DASHES[place // _COLOURS % len(_DASHES)]}


def _draw_corner_cutting(axes: Axes, behaviour: Mapping[str, Behaviour], styles: Mapping[str, Style]) -> None:
    depths = {name: own.corner_cutting for name, own in behaviour.items() if own.corner_cutting is not None}
    axes.barh(range(len(depths)), list(depths.values()), color=[styles[name]["color"] for name in depths])
    axes.set_yticks(range(len(depths)), list(depths), fontsize=8, parse_math=False)
    axes.set_xlabel("Corner cutting (px inside the bend)")
    axes.invert_yaxis()
