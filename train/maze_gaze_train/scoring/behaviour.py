"""Descriptions of how an agent looks, to set beside people's."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from maze_gaze_env import Field, Maze, MazeSet
from maze_gaze_env.task.field import EXIT_RADIUS
from maze_gaze_train.scoring.tables import Fixations

_SECTOR = 22.5  # degrees
_NEAR_A_CORNER = 2 * EXIT_RADIUS
_LENGTH_BAND = 10  # cells


@dataclass(frozen=True)
class Behaviour:
    """The first three are histograms over `bins`, as shares."""

    amplitude: list[float]
    direction: list[float]
    count: list[float]
    mean_amplitude: float | None
    corner_cutting: float | None
    success_by_length: list[tuple[int, float]]
    """On the task, so empty for people."""
    trials: int | None = None
    saccades: int | None = None
    runs_by_length: list[int] | None = None


def bins(size: int) -> dict[str, np.ndarray]:
    """The histograms' edges, for mazes of `size` cells a side."""
    return {
        "amplitude": np.arange(0, 32, 2),  # pixels
        "direction": _SECTOR * (np.arange(17) - 0.5),  # degrees anticlockwise from rightward
        "count": np.arange(0.5, 2 * Field(size).saccades - 1),  # saccades in a trial
    }


def describe(fixations: Fixations, runs: Fixations | None, mazes: MazeSet, corner_cutting: float | None) -> Behaviour:
    """`runs` are those of the task."""
    scanpaths = fixations.scanpaths
    edges = bins(mazes.size)
    dx, dy = np.concatenate([np.diff(xy, axis=0) for xy in scanpaths]).T
    amplitudes = np.hypot(dx, dy)
    angles = np.degrees(np.arctan2(-dy, dx))
    directions = (angles + _SECTOR / 2) % 360 - _SECTOR / 2  # so that rightward is the middle of the first bin
    counts = np.array([len(xy) - 1 for xy in scanpaths])

    bands = [] if runs is None else _success_by_length(runs, mazes)
    return Behaviour(
        amplitude=_shares(amplitudes, edges["amplitude"]),
        direction=_shares(directions, edges["direction"]),
        count=_shares(counts, edges["count"]),
        mean_amplitude=_mean(amplitudes),
        corner_cutting=corner_cutting,
        success_by_length=[(middle, success) for middle, success, _ in bands],
        trials=len(scanpaths),
        saccades=len(amplitudes),
        runs_by_length=[count for _, _, count in bands],
    )


def corner_depths(maze: Maze, xy: np.ndarray) -> np.ndarray:
    """For each corner that the scanpath passes, how many pixels inside the bend it comes closest."""
    if len(xy) < 2:
        return np.empty(0)
    bends = np.diff(maze.path, 2, axis=0)
    is_corner = bends.any(1)
    corners = maze.path[1:-1][is_corner]
    inward = bends[is_corner] / np.hypot(2, 2)

    starts = xy[:-1]
    saccades = np.diff(xy, axis=0)
    along = np.vecdot(corners[:, None] - starts, saccades) / np.vecdot(saccades, saccades)
    closest_points = starts + along.clip(0, 1)[..., None] * saccades  # (corners, saccades, xy)
    offsets = closest_points - corners[:, None]
    closest_saccade = np.vecdot(offsets, offsets).argmin(1)
    nearest = offsets[np.arange(len(corners)), closest_saccade]

    passed = np.linalg.norm(nearest, axis=1) <= _NEAR_A_CORNER
    return np.vecdot(nearest, inward)[passed]


def _success_by_length(fixations: Fixations, mazes: MazeSet) -> list[tuple[int, float, int]]:
    """For each band of solution lengths: its middle, the share of successes, and the number of runs."""
    succeeded = fixations.per_trial(pl.col("on_exit").last())["value"].to_numpy()
    bands = mazes.lengths[fixations.maze] // _LENGTH_BAND * _LENGTH_BAND + _LENGTH_BAND // 2
    return [(int(band), float(succeeded[bands == band].mean()), int(sum(bands == band))) for band in np.unique(bands)]


def _shares(values: np.ndarray, edges: np.ndarray) -> list[float]:
    counts, _ = np.histogram(values, edges)
    return (counts / max(len(values), 1)).tolist()


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
