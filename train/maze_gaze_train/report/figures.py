"""Figures, made without pyplot so that no display or global state is touched."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from maze_gaze_env import Field, Maze
from maze_gaze_env.palette import EXIT, GAZE, OPEN, PATH, WALL
from maze_gaze_train.scoring.behaviour import bins


def scanpath_figure(mazes: Sequence[Maze], columns: Mapping[str, Sequence[np.ndarray | None]]) -> Figure:
    """Each looker's scanpath on each maze: the paper's Figure 2."""
    across = len(columns) > 1
    shape = (len(mazes), len(columns)) if across else (1, len(mazes))
    figure = Figure((1.7 * shape[1], 1.7 * shape[0] + 0.3), layout="constrained")
    grid = figure.subplots(*shape, squeeze=False)
    for column, (name, scanpaths) in zip(grid.T if across else grid, columns.items(), strict=True):
        column[0].set_title(name, fontsize=9, parse_math=False)
        for axes, maze, xy in zip(column, mazes, scanpaths, strict=True):
            axes.imshow(maze.image, cmap=ListedColormap([WALL, OPEN]), interpolation="none")
            axes.plot(*maze.path.T, color=PATH, linewidth=2.4, solid_capstyle="projecting")
            axes.plot(*maze.exit, "s", color=EXIT, markersize=7)
            if xy is not None:
                axes.plot(*xy.T, "o-", color=GAZE, linewidth=1.3, markersize=3.2)
            low, high = Field(maze.size).center * np.array([-0.2, 2.2])
            axes.set(xlim=(low, high), ylim=(high, low))
            axes.set_axis_off()
    return figure


def matrix_figure(labels: Sequence[str], matrices: Mapping[str, np.ndarray]) -> Figure:
    """Distances between all lookers: the paper's Figure 3."""
    side = float(np.clip(0.3 * len(labels) + 2, 4, 9))
    figure = Figure((side * len(matrices) + 1, side), layout="constrained")
    panels = figure.subplots(1, len(matrices), squeeze=False)[0]
    for axes, (metric, matrix) in zip(panels, matrices.items(), strict=True):
        known = matrix[np.isfinite(matrix)]
        # One wild row, such as `random`, would flatten the colours of all the rest.
        top = min(known.max(), 2 * np.median(known)) if known.any() else None
        image = axes.imshow(matrix, cmap="viridis", vmax=top, interpolation="none")
        figure.colorbar(image, shrink=0.7, extend="max", label="px²" if metric == "area" else "px")
        axes.set_title(metric.replace("_", " "))
        style = {"fontsize": min(9, 300 / len(labels)), "parse_math": False}
        axes.set_xticks(range(len(labels)), labels, rotation=90, **style)
        axes.set_yticks(range(len(labels)), labels, **style)
    return figure


def behaviour_figure(behaviour: Mapping[str, dict], people: str, size: int) -> Figure:
    """Saccade statistics, corner cutting and success by path length. `people` names the row to draw bold."""
    figure = Figure((12, 6.5), layout="constrained")
    panels = figure.subplots(2, 3).ravel()
    styles: dict[str, dict] = {
        name: {"color": "black", "linewidth": 3, "zorder": 3}
        if name == people
        else {"color": f"C{i}", "linestyle": ["-", "--", ":"][i // 10 % 3]}
        for i, name in enumerate(behaviour)
    }
    titles = ["Saccade amplitude (px)", "Saccade direction (°, anticlockwise from right)", "Saccades in a trial"]
    for axes, (key, edges), title in zip(panels, bins(size).items(), titles, strict=False):
        for name, own in behaviour.items():
            axes.plot((edges[:-1] + edges[1:]) / 2, own[key], **styles[name])
        axes.set(xlabel=title, ylabel="Share")
        axes.set_ylim(0, min(axes.get_ylim()[1], 0.6))
    cutting = {name: own["corner_cutting"] for name, own in behaviour.items() if own["corner_cutting"] is not None}
    panels[3].barh(range(len(cutting)), list(cutting.values()), color=[styles[name]["color"] for name in cutting])
    panels[3].set_yticks(range(len(cutting)), list(cutting), fontsize=8, parse_math=False)
    panels[3].set_xlabel("Corner cutting (px inside the bend)")
    panels[3].invert_yaxis()
    lines = [panels[4].plot(*np.transpose(own["success_by_length"]), **styles[n])[0] for n, own in behaviour.items()]
    panels[4].set(xlabel="Cells in the solution", ylabel="Success", ylim=(-0.03, 1.03))
    legend = panels[5].legend(
        lines, list(behaviour), loc="center", frameon=False, ncols=1 + len(lines) // 12, fontsize=9
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    panels[5].set_axis_off()
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure
