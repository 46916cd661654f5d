"""Scanpaths on mazes, as a Matplotlib figure. It is made without pyplot, so no display or global state is touched."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from maze_gaze_env.mazes import Maze
from maze_gaze_env.support import palette
from maze_gaze_env.task.field import Field

_PANEL_INCHES = 1.7
_TITLE_INCHES = 0.3
_MARGIN = 0.1  # of the maze's width


def scanpath_figure(mazes: Sequence[Maze], scanpaths: Mapping[str, Sequence[np.ndarray | None]]) -> Figure:
    """The paper's Figure 2: a column for each name, and a row for each maze. One name alone gets a row."""
    if len(scanpaths) == 1:
        rows = 1
        columns = len(mazes)
    else:
        rows = len(mazes)
        columns = len(scanpaths)
    width = _PANEL_INCHES * columns
    height = _PANEL_INCHES * rows + _TITLE_INCHES
    figure = Figure((width, height), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False)
    panels_by_name = grid.T.reshape(len(scanpaths), len(mazes))
    for panels, (name, own) in zip(panels_by_name, scanpaths.items(), strict=True):
        panels[0].set_title(name, fontsize=9, parse_math=False)
        for axes, maze, xy in zip(panels, mazes, own, strict=True):
            _draw(axes, maze, xy)
    return figure


def _draw(axes: Axes, maze: Maze, xy: np.ndarray | None) -> None:
    axes.imshow(maze.image, cmap=ListedColormap([palette.WALL, palette.DIM_OPEN]), interpolation="none")
    axes.plot(*maze.path.T, color=palette.PATH, linewidth=2.4, solid_capstyle="projecting")
    axes.plot(*maze.exit, "s", color=palette.EXIT, markersize=7)
    if xy is not None:
        axes.plot(*xy.T, "o-", color=palette.GAZE, linewidth=1.3, markersize=3.2)
    width = 2 * Field(maze.size).center
    low = -_MARGIN * width
    high = (1 + _MARGIN) * width
    axes.set(xlim=(low, high), ylim=(high, low))
    axes.set_axis_off()
