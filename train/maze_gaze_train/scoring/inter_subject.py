"""The inter-subject baseline: predict a saccade by where other subjects went from nearby, on the same maze."""

import itertools
from typing import NamedTuple

import numpy as np
from more_itertools import map_reduce

from maze_gaze_agents.core.places import Disc
from maze_gaze_env import Field
from maze_gaze_env.datasets import Humans
from maze_gaze_env.scanpaths import Trial

# In pixels: how near another's saccade must start to count, and how widely its end is spread.
_REACHES_AND_WIDTHS = np.array(list(itertools.product([1.5, 2.5, 4], [1, 1.5, 2.5])))
_NARROW_WEIGHT = 0.7
_WIDE_WEIGHT = 0.28  # of a Gaussian three times as wide
_UNIFORM_WEIGHT = 0.02
_TUNING_MAZES = 12


class _Saccades(NamedTuple):
    subject: np.ndarray
    start: np.ndarray  # (saccades, 2)
    end: np.ndarray

    @classmethod
    def of(cls, trials: list[Trial]) -> _Saccades:
        return cls(
            np.repeat([trial.subject for trial in trials], [len(trial.xy) - 1 for trial in trials]),
            np.vstack([trial.xy[:-1] for trial in trials]),
            np.vstack([trial.xy[1:] for trial in trials]),
        )


def inter_subject_bits(test: Humans, training: Humans, field: Field) -> list[np.ndarray]:
    """The bits of each test trial's saccades, NaN outside the field. The reach and width are tuned on `training`."""
    few_mazes = set(training.mazes[:_TUNING_MAZES])
    tuning = _bits(training.where(lambda maze_trial: maze_trial.maze in few_mazes), field, _REACHES_AND_WIDTHS)
    best = np.nansum(np.hstack(tuning), axis=1).argmax()
    return [bits[0] for bits in _bits(test, field, _REACHES_AND_WIDTHS[[best]])]


def _bits(people: Humans, field: Field, options: np.ndarray) -> list[np.ndarray]:
    """(options, saccades) for each trial."""
    on_maze = map_reduce(
        people.maze_trials, lambda maze_trial: maze_trial.maze, lambda maze_trial: maze_trial.trial, _Saccades.of
    )
    return [
        _bits_of_trial(maze_trial.trial, on_maze[maze_trial.maze], field, options) for maze_trial in people.maze_trials
    ]


def _bits_of_trial(trial: Trial, saccades: _Saccades, field: Field, options: np.ndarray) -> np.ndarray:
    pixels, inside = field.cells(trial.xy[1:])
    others = saccades.subject != trial.subject
    if not others.any():
        return np.where(inside, np.zeros((len(options), len(pixels))), np.nan)
    reach, width = options.T[:, :, None, None]

    shift = trial.xy[:-1, None] - saccades.start[others]
    squared_shift = np.vecdot(shift, shift)
    beyond_nearest = squared_shift - squared_shift.min(1, keepdims=True)
    weights = np.exp(-beyond_nearest / (2 * reach**2))

    expected_end = saccades.end[others] + shift / 2  # half of a difference at the start is calibration, and stays

    def chance_of(points: np.ndarray) -> np.ndarray:
        """(options, saccades), of a pixel for each saccade."""
        squared_miss = np.square(points[:, None] - expected_end).sum(2)
        densities = _NARROW_WEIGHT * _gaussian(squared_miss, width) + _WIDE_WEIGHT * _gaussian(squared_miss, 3 * width)
        return np.vecdot(weights, densities) / weights.sum(2) + _UNIFORM_WEIGHT / len(field.grid) ** 2

    # As for any agent, what cleaning makes impossible is shared out among the rest.
    disc = Disc.round(trial.xy[:-1])
    impossible = sum(chance_of(point) * (1 - outside) for point, outside in disc.each_pixel())
    possible_pixels = len(field.grid) ** 2 - (1 - disc.outside).sum((1, 2))
    odds_over_uniform = chance_of(field.grid[pixels]) * possible_pixels / (1 - impossible)
    return np.where(inside, np.log2(odds_over_uniform), np.nan)


def _gaussian(squared_distance: np.ndarray, sd: np.ndarray) -> np.ndarray:
    return np.exp(-squared_distance / (2 * sd**2)) / (2 * np.pi * sd**2)
