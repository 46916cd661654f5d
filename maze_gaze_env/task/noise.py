"""The fovea's noise, several times cheaper than NumPy's normals: 16 random bits index a table of quantiles.

A finite table alone would leak the maze. Far from the gaze a wall would give a table entry exactly and a
passage would not, however faint. Rounding the seen image far more coarsely than the table closes the leak.
"""

import math
from statistics import NormalDist

import numpy as np
from numba import njit

ENTRIES_PER_WORD = 4  # a 64-bit word of the random stream picks four entries of the table

_ENTRIES = 2**16
_LOWER_SHARES = (np.arange(_ENTRIES // 2) + 0.5) / _ENTRIES
_LOWER_HALF = np.fromiter(map(NormalDist().inv_cdf, _LOWER_SHARES.tolist()), np.float32)
QUANTILES = np.concatenate([_LOWER_HALF, -_LOWER_HALF[::-1]])

_QUANTA_PER_SD = 12  # at least
_LEAST_QUANTUM = 2**-60  # so that a fovea with no noise has one too

# SplitMix64's constants.
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


def quantum(sd: float) -> float:
    """The power of two that seen images are rounded to under noise of standard deviation `sd`."""
    coarsest = max(sd / _QUANTA_PER_SD, _LEAST_QUANTUM)
    return 2.0 ** math.floor(math.log2(coarsest))


def bound(sd: float) -> float:
    """How far noise and rounding can move a pixel: about 4.4 `sd`."""
    if sd == 0:
        return 0.0
    greatest_noise = float(QUANTILES[-1]) * sd
    return greatest_noise + quantum(sd)


@njit(inline="always")
def fill_bits(key: np.uint64, first: int, words: np.ndarray) -> None:
    """Fill `words` from position `first` of the SplitMix64 stream `key`. Any position costs the same."""
    for i in range(len(words)):
        z = key + np.uint64(first + i + 1) * _INCREMENT
        z = (z ^ (z >> np.uint64(30))) * _FIRST_MULTIPLIER
        z = (z ^ (z >> np.uint64(27))) * _SECOND_MULTIPLIER
        words[i] = z ^ (z >> np.uint64(31))
