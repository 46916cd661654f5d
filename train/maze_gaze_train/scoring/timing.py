"""What people's durations are like as a whole."""

import numpy as np

from maze_gaze_agents.core.durations import bin_of
from maze_gaze_env.datasets import Humans

_LEAST_SPREAD = 0.05  # of log durations


def log_duration(people: Humans) -> tuple[float, float] | None:
    """The mean and standard deviation of the log of a fixation's seconds, if any are known."""
    logs = np.log(_known_seconds(people))
    if len(logs) == 0:
        return None
    return float(logs.mean()), max(float(logs.std()), _LEAST_SPREAD)


def first_duration_bin(people: Humans) -> int:
    """That of the shortest fixation that their detector let through."""
    known = _known_seconds(people)
    return int(bin_of(known).min()) if len(known) else 0


def _known_seconds(people: Humans) -> np.ndarray:
    seconds = np.concatenate([[], *(each.trial.duration_s for each in people.maze_trials)])
    return seconds[seconds > 0]
