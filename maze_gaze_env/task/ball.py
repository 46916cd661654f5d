"""The invisible ball, which runs along the solution from the entrance and stays at the exit."""

from functools import lru_cache

import numpy as np

from maze_gaze_env.task.field import BALL_SPEED, PIXELS_PER_CELL


def ball_track(paths: np.ndarray, steps: int, speed: float = BALL_SPEED) -> np.ndarray:
    """(n, steps + 1, 2): the ball before the first step and after each, on paths padded with their exits."""
    last_passed, share_of_the_way = _places(steps, speed)
    track = paths.take(last_passed, axis=1, mode="clip").astype(np.float32)
    stops_between_cells = speed % PIXELS_PER_CELL != 0
    if stops_between_cells:
        next_cell = paths.take(last_passed + 1, axis=1, mode="clip")
        track += share_of_the_way[:, None] * (next_cell - track)
    return track


@lru_cache(maxsize=16)
def _places(steps: int, speed: float) -> tuple[np.ndarray, np.ndarray]:
    """At each step, the last cell of the path that the ball has passed, and its share of the way to the next."""
    cells_run = np.arange(steps + 1) * (speed / PIXELS_PER_CELL)
    last_passed = cells_run.astype(np.intp)
    return last_passed, cells_run - last_passed
