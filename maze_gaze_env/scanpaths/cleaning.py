"""Li et al.'s cleaning, applied to people and models alike."""

import math

import numpy as np

from maze_gaze_env.scanpaths.trial import Trial
from maze_gaze_env.task.field import EXIT_RADIUS

MERGE_RADIUS = 1.5  # pixels


def kept(xy: np.ndarray, exit: np.ndarray) -> list[int]:
    """Which fixations stay: none within 1.5 px of the last one kept, and none after the first on the exit."""
    points = xy.tolist()  # for a few points, Python's floats are quicker than arrays
    exit_point = exit.tolist()
    indices: list[int] = []
    for index, point in enumerate(points):
        is_first = index == 0
        if is_first or math.dist(point, points[indices[-1]]) > MERGE_RADIUS:
            indices.append(index)
            if math.dist(point, exit_point) <= EXIT_RADIUS:
                break
    return indices


def clean(xy: np.ndarray, exit: np.ndarray) -> np.ndarray:
    return xy[kept(xy, exit)]


def merged_durations(xy: np.ndarray, seconds: np.ndarray, starts: list[int]) -> np.ndarray:
    """A fixation that stays, one of `starts`, lasts as long as it and those merged into it did together.

    Some files write 0 for an unknown duration, so that becomes NaN.
    """
    last = starts[-1]
    stop = last + 1  # goes on past the fixations that merge into the last
    while stop < len(xy) and math.dist(xy[stop], xy[last]) <= MERGE_RADIUS:
        stop += 1
    merged = np.add.reduceat(seconds[:stop], starts)
    return np.where(merged > 0, merged, np.nan)


def clean_trial(trial: Trial, exit: np.ndarray) -> Trial:
    starts = kept(trial.xy, exit)
    return trial.take(starts)._replace(duration_s=merged_durations(trial.xy, trial.duration_s, starts))
