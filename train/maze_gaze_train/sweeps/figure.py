"""A sweep's scores as plots."""

import math

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_MOST_COLUMNS = 4


def sweep_figure(table: pl.DataFrame, settings: list[str], scores: list[str]) -> Figure:
    """Each score against the setting with most values, with a line for each combination of the others."""
    along = max(settings, key=lambda key: (table[key].n_unique(), table[key].dtype.is_numeric()))
    others = [key for key in settings if key != along and table[key].n_unique() > 1]
    columns = min(len(scores), _MOST_COLUMNS)
    rows = math.ceil(len(scores) / columns)
    figure = Figure((3.1 * columns, 2.7 * rows + 0.5), layout="constrained")
    for place, score in enumerate(scores, 1):
        _draw(figure.add_subplot(rows, columns, place), table, score, along, others)
    if others:
        lines, labels = figure.axes[0].get_legend_handles_labels()
        figure.legend(lines, labels, loc="outside lower center", ncols=_MOST_COLUMNS, frameon=False)
    return figure


def _draw(axes: Axes, table: pl.DataFrame, score: str, along: str, others: list[str]) -> None:
    levels = table[along].unique(maintain_order=True).to_list()
    style = "-" if table[along].dtype.is_numeric() else "_"  # a line would suggest values between categories
    lines = table.partition_by(others) if others else [table]
    for number, runs in enumerate(lines):
        x = np.array([levels.index(level) for level in runs[along]])
        y = runs[score].cast(float).to_numpy()
        means = [y[x == level].mean() for level in np.unique(x)]
        axes.plot(np.unique(x), means, style, color=f"C{number}", markersize=16, label=_label(runs, others))
        axes.plot(x, y, ".", color=f"C{number}")  # each seed
    axes.set_xticks(range(len(levels)), map(str, levels), parse_math=False)
    axes.set_xlabel(along)
    axes.set_title("saccade amplitude (px)" if score == "amplitude" else score.replace("_", " "))
    axes.spines[["top", "right"]].set_visible(False)


def _label(runs: pl.DataFrame, settings: list[str]) -> str:
    parts = [f"{key} {runs[key][0]}" for key in settings if runs[key][0] is not None]
    return ", ".join(parts).removeprefix("agent ")
