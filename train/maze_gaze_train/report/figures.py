"""The report's figures, made without pyplot so that no display or global state is touched."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from maze_gaze_train.report.distances import Distances
from maze_gaze_train.scoring.behaviour import Behaviour, bins
from maze_gaze_train.scoring.results import OTHER_PEOPLE, Row

# Far apart in hue and lightness, and legible on white and on a maze. No more lines than these are drawn at once.
COLOURS = ["#f59e0b", "#22c3e6", "#e66bd6", "#9bc53d", "#8b7bff", "#b5835a"]

_LABELS = {
    "amplitude": "Saccade amplitude (px)",
    "direction": "Saccade direction (°, anticlockwise from right)",
    "count": "Saccades in a trial",
    "success": "Cells in the solution (runs of each agent)",
}
_TALLEST_SHARE = 0.6
_PANEL_INCHES = (4.2, 3)


class Curve(NamedTuple):
    behaviour: Behaviour
    colour: str


def with_curves(rows: Mapping[str, Row]) -> dict[str, Curve]:
    """People, in black, and as many agents as there are colours."""
    colours = iter(COLOURS)
    curves = {}
    for name, row in rows.items():
        colour = "black" if name == OTHER_PEOPLE else next(colours, None)
        if colour is not None and row.behaviour is not None:
            curves[name] = Curve(row.behaviour, colour)
    return curves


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


def panels(curves: Mapping[str, Curve], size: int) -> dict[str, Figure]:
    """Saccade statistics and success, in mazes of `size` cells a side. Each is small enough for a telephone."""
    found = {}
    for key, label in _LABELS.items():
        found[label] = Figure(_PANEL_INCHES, layout="constrained")
        _draw(found[label].subplots(), key, curves, size)
    return found


def behaviour_figure(curves: Mapping[str, Curve], size: int) -> Figure:
    """The same in one figure, with a key."""
    figure = Figure((10.5, 6), layout="constrained")
    for axes, key in zip(figure.subplots(2, 2).flat, _LABELS, strict=True):
        _draw(axes, key, curves, size)
    legend = figure.legend(figure.axes[0].lines, list(curves), loc="outside right center", frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _draw(axes: Axes, key: str, curves: Mapping[str, Curve], size: int) -> None:
    axes.set_xlabel(_LABELS[key])
    axes.spines[["top", "right"]].set_visible(False)
    if key == "success":
        _draw_success(axes, curves)
        return
    edges = bins(size)[key]
    middles = (edges[:-1] + edges[1:]) / 2
    for name, curve in curves.items():
        width = 3 if name == OTHER_PEOPLE else 1.5
        axes.plot(middles, getattr(curve.behaviour, key), color=curve.colour, linewidth=width)
    _, top = axes.get_ylim()
    axes.set(ylabel="Share", ylim=(0, min(top, _TALLEST_SHARE)))


def _draw_success(axes: Axes, curves: Mapping[str, Curve]) -> None:
    for behaviour, colour in curves.values():
        if behaviour.runs_by_length:
            lengths, shares = zip(*behaviour.success_by_length, strict=True)
            axes.plot(lengths, shares, "o-", color=colour, markersize=3)
            counted = zip(lengths, behaviour.runs_by_length, strict=True)
            axes.set_xticks(lengths, [f"{length}\n({runs})" for length, runs in counted])
    axes.set(ylabel="Success on the task", ylim=(-0.03, 1.03))


def _top_of_scale(matrix: np.ndarray) -> float | None:
    """One wild row, such as `random`, would flatten the colours of all the rest."""
    known = matrix[np.isfinite(matrix)]
    if not known.any():
        return None
    return float(min(known.max(), 2 * np.median(known)))
