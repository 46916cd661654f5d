"""Elementary functions for kernels. numba's own call the C library, which keeps a loop from vectorising."""

import math

import numpy as np
from numba import njit

ELEMENTWISE = {"nsz", "nnan", "arcp", "contract"}  # `fastmath` that lets a loop vectorise, and reorders no sum

_LN_2 = math.log(2)
_LEAST_EXPONENT_32 = np.float32(-60)  # products of smaller numbers would be subnormal, and slow
_EXP_SERIES_32 = tuple(np.float32(1 / math.factorial(power)) for power in reversed(range(8)))


@njit(inline="always")
def exp32(x: np.float32) -> np.float32:
    """eˣ for x ≤ 0, as 2ᵏ · eʳ with a small r. It is never under e⁻⁶⁰."""
    x = max(x, _LEAST_EXPONENT_32)
    k = np.rint(x * np.float32(1 / _LN_2))
    r = x - k * np.float32(_LN_2)
    series = np.float32(0)
    for coefficient in _EXP_SERIES_32:
        series = series * r + coefficient
    bits_of_power = (np.int32(k) + 127) << 23  # a float32 holds its exponent, plus 127, above 23 bits of fraction
    return series * np.int32(bits_of_power).view(np.float32)
