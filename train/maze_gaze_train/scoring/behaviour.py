"""Descriptions of how a looker looks, to set beside people's."""

from collections.abc import Sequence

import numpy as np

from maze_gaze_env import Maze
from maze_gaze_env.field import EXIT_RADIUS, Field


def bins(size: int) -> dict[str, np.ndarray]:
    """The histograms' edges, for mazes of `size` cells a side."""
    return {
        "amplitude": np.arange(0, 32, 2),  # pixels
        "direction": np.arange(-11.25, 349, 22.5),  # degrees anticlockwise from rightward
        "count": np.arange(0.5, 2 * Field(size).saccades - 1),  # saccades in a trial
    }


def describe(mazes: Sequence[Maze], scanpaths: Sequence[np.ndarray], succeeded: Sequence[bool]) -> dict:
    """Histograms as shares, the share of corners cut, and success by the path's length."""
    dx, dy = np.concatenate([np.diff(xy, axis=0) for xy in scanpaths]).T
    values = {
        "amplitude": np.hypot(dx, dy),
        "direction": (np.degrees(np.arctan2(-dy, dx)) + 11.25) % 360 - 11.25,
        "count": np.array([len(xy) - 1 for xy in scanpaths]),
    }
    result: dict = {
        name: (np.histogram(values[name], edges)[0] / max(len(values[name]), 1)).tolist()
        for name, edges in bins(mazes[0].size).items()
    }
    cut = np.concatenate([_corner_depths(maze, xy) for maze, xy in zip(mazes, scanpaths, strict=True)])
    result["mean_amplitude"] = float(values["amplitude"].mean()) if len(dx) else None
    result["corner_cutting"] = float(cut.mean()) if len(cut) else None
    groups = np.array([len(maze.path) for maze in mazes]) // 10 * 10 + 5
    result["success_by_length"] = [
        [int(g), float(np.mean(np.array(succeeded)[groups == g]))] for g in np.unique(groups)
    ]
    return result


def _corner_depths(maze: Maze, xy: np.ndarray) -> np.ndarray:
    """For each corner that the scanpath passes, how many pixels inside the bend it comes closest."""
    bends = np.diff(maze.path, 2, axis=0)
    corners, inward = maze.path[1:-1][bends.any(1)], bends[bends.any(1)] / np.sqrt(8)
    if len(xy) < 2:
        return np.empty(0)
    starts, moves = xy[:-1], np.diff(xy, axis=0)
    along = (np.vecdot(corners[:, None] - starts, moves) / np.vecdot(moves, moves)).clip(0, 1)
    offsets = starts + along[..., None] * moves - corners[:, None]
    nearest = offsets[np.arange(len(corners)), np.vecdot(offsets, offsets).argmin(1)]
    return np.vecdot(nearest, inward)[np.linalg.norm(nearest, axis=1) <= 2 * EXIT_RADIUS]
