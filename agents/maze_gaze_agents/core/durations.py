"""A fixation's duration, as weights on bins that are equal on a log scale."""

import numpy as np

from maze_gaze_agents.core.places import LEAST_BITS, draw_among

_SHORTEST = 0.025  # seconds
_BINS_AN_OCTAVE = 6
_OCTAVES = 8
_ON_THE_EDGE = 1e-6  # of a bin. Whatever the rounding, 0.1 s belongs to the bin that begins there

DURATIONS = _SHORTEST * 2 ** ((np.arange(_OCTAVES * _BINS_AN_OCTAVE) + 0.5) / _BINS_AN_OCTAVE)
"""The middle of each bin in seconds. They run from 25 ms to 6.4 s, and the outer two take all beyond."""


def bin_of(seconds: np.ndarray) -> np.ndarray:
    """An unknown duration gets the first."""
    known = np.nan_to_num(seconds, nan=_SHORTEST).clip(_SHORTEST, DURATIONS[-1])
    return np.floor(_BINS_AN_OCTAVE * np.log2(known / _SHORTEST) + _ON_THE_EDGE).astype(int)


def log_normal(log_mean: float | np.ndarray, log_sd: float | np.ndarray) -> np.ndarray:
    """(..., bins) log-weights, for the mean and standard deviation of the log of the seconds."""
    z = (np.log(DURATIONS) - np.expand_dims(log_mean, -1)) / np.expand_dims(log_sd, -1)
    return -(z**2) / 2


class NextDuration:
    """The chances of a fixation's duration in n episodes, from log-weights (n, bins).

    A saccade detector has a shortest fixation. Bins below `first_bin` get no chance, whatever their weights.
    """

    def __init__(self, priority: np.ndarray, first_bin: int = 0) -> None:
        self.first_bin = first_bin
        below_the_top = priority - priority.max(1, keepdims=True)
        possible = np.maximum(below_the_top[:, first_bin:], LEAST_BITS)
        self._log_chances = possible - np.logaddexp.reduce(possible, axis=1, keepdims=True)

    def bits(self, seconds: np.ndarray) -> np.ndarray:
        """log₂ of the chance of each duration's bin. NaN where the duration is unknown."""
        bins = (bin_of(seconds) - self.first_bin).clip(min=0)
        bits = self._log_chances[np.arange(len(bins)), bins] / np.log(2)
        return np.where(seconds > 0, np.maximum(bits, LEAST_BITS), np.nan)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """(n,) seconds."""
        bins = self.first_bin + draw_among(np.exp(self._log_chances), rng)
        within_the_bin = rng.uniform(-0.5, 0.5, len(bins))
        return DURATIONS[bins] * 2 ** (within_the_bin / _BINS_AN_OCTAVE)
