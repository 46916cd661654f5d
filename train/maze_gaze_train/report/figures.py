"""Figures, made without pyplot so that no display or global state is touched."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from maze_gaze_env import Field, Maze
from maze_gaze_env.palette import EXIT, GAZE, OPEN, PATH, WALL


def scanpath_figure(mazes: Sequence[Maze], columns: Mapping[str, Sequence[np.ndarray | None]]) -> Figure:
    """Each looker's scanpath on each maze: the paper's Figure 2."""
    from matplotlib.colors import ListedColormap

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
