"""Predict a person's saccade by where other subjects went from nearby, on the same maze."""

import itertools

import numpy as np
from more_itertools import map_reduce

from maze_gaze_env import Field
from maze_gaze_env.datasets import Humans

# In pixels: how near another's saccade must start to count, and how widely its end is spread.
_OPTIONS = np.array(list(itertools.product([1.5, 2.5, 4], [1, 1.5, 2.5])))
_NARROW, _WIDE, _FLOOR = 0.7, 0.28, 0.02  # the weights of a Gaussian, of one three times as wide, and of uniform
_TUNING_MAZES = 12


def borrowed_bits(scored: Humans, others: Humans, field: Field) -> list[np.ndarray]:
    """The bits of each trial's saccades, NaN outside the field. Two widths are tuned on `others`."""
    few = set(others.mazes[:_TUNING_MAZES])
    tuning = _bits(others.where(lambda showing: showing.maze in few), field, _OPTIONS)
    best = np.nansum(np.hstack(tuning), axis=1).argmax()
    return [bits[0] for bits in _bits(scored, field, _OPTIONS[[best]])]


def _bits(humans: Humans, field: Field, options: np.ndarray) -> list[np.ndarray]:
    """(options, saccades) for each trial."""
    reach, width = options.T[:, :, None, None]
    saccades = {}
    for maze, trials in map_reduce(humans.showings, lambda s: s.maze, lambda s: s.trial).items():
        owners = np.repeat([t.subject for t in trials], [len(t.xy) - 1 for t in trials])
        saccades[maze] = owners, np.vstack([t.xy[:-1] for t in trials]), np.vstack([t.xy[1:] for t in trials])

    results = []
    for showing in humans.showings:
        owners, starts, ends = saccades[showing.maze]
        xy, theirs = showing.trial.xy, owners != showing.trial.subject
        index, inside = field.cells(xy[1:])
        odds = np.ones((len(options), len(index)))  # against a uniform guess
        if theirs.any():
            shift = xy[:-1, None] - starts[theirs]  # half of a difference at the start is calibration, and stays
            apart = np.vecdot(shift, shift)
            weights = np.exp((apart.min(1, keepdims=True) - apart) / (2 * reach**2))
            miss = np.square(field.grid[index][:, None] - ends[theirs] - shift / 2).sum(2)
            density = _NARROW * _gaussian(miss, width) + _WIDE * _gaussian(miss, 3 * width)
            odds = len(field.grid) ** 2 * np.vecdot(weights, density) / weights.sum(2) + _FLOOR
        results.append(np.where(inside, np.log2(odds), np.nan))
    return results


def _gaussian(squared_distance: np.ndarray, sd: np.ndarray) -> np.ndarray:
    return np.exp(-squared_distance / (2 * sd**2)) / (2 * np.pi * sd**2)
