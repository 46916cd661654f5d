"""The fovea's noise, several times cheaper than NumPy's normals: 16 random bits index a table of quantiles.

A finite table alone would leak the maze. Far from the gaze a wall would give a table entry exactly and a
passage would not, however faint. Rounding the seen image far more coarsely than the table closes the leak.
"""

import math
from statistics import NormalDist

import numpy as np
from numba import njit

_LOWER_HALF = np.array([NormalDist().inv_cdf((i + 0.5) / 2**16) for i in range(2**15)], np.float32)
QUANTILES = np.concatenate([_LOWER_HALF, -_LOWER_HALF[::-1]])


def quantum(sd: float) -> float:
    """The power of two that seen images are rounded to under noise of standard deviation `sd`."""
    return 2.0 ** math.floor(math.log2(max(sd / 12, 2**-60)))


def bound(sd: float) -> float:
    """How far noise and rounding can move a pixel: about 4.4 `sd`."""
    return float(QUANTILES[-1]) * sd + quantum(sd) if sd else 0.0


@njit(inline="always")
def fill_bits(key: np.uint64, first: int, words: np.ndarray) -> None:
    """Fill `words` from position `first` of the SplitMix64 stream `key`. Any position costs the same."""
    for i in range(len(words)):
        z = key + np.uint64(first + i + 1) * np.uint64(0x9E3779B97F4A7C15)
        z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        words[i] = z ^ z >> np.uint64(31)
