"""Elementary functions for kernels. numba's own call the C library, which keeps a loop from vectorising."""

import math

import numpy as np
from numba import njit

ELEMENTWISE = {"nsz", "nnan", "arcp", "contract"}  # `fastmath` that lets a loop vectorise, and reorders no sum

_LN_2 = math.log(2)
_LEAST_EXPONENT_32 = np.float32(-60)  # products of smaller numbers would be subnormal, and slow
_EXP_SERIES_32 = tuple(np.float32(1 / math.factorial(power)) for power in reversed(range(8)))
_LEAST_EXPONENT_64 = -700.0
_EXP_SERIES_64 = tuple(1 / math.factorial(power) for power in reversed(range(13)))
_LOG_SERIES_64 = tuple(2 / (2 * power + 1) for power in reversed(range(9)))

# A float holds its exponent, plus a bias, above the bits of its fraction.
_EXPONENT_BIAS_32 = 127
_FRACTION_BITS_32 = 23
_EXPONENT_BIAS_64 = 1023
_FRACTION_BITS_64 = 52
_BITS_OF_ROOT_HALF = np.float64(0.5**0.5).view(np.int64)


@njit(inline="always")
def exp32(x: np.float32) -> np.float32:
    """eˣ for x ≤ 0, as 2ᵏ · eʳ with a small r. It is never under e⁻⁶⁰."""
    x = max(x, _LEAST_EXPONENT_32)
    k = np.rint(x * np.float32(1 / _LN_2))
    r = x - k * np.float32(_LN_2)
    series = np.float32(0)
    for coefficient in _EXP_SERIES_32:
        series = series * r + coefficient
    bits_of_power = (np.int32(k) + _EXPONENT_BIAS_32) << _FRACTION_BITS_32
    return series * np.int32(bits_of_power).view(np.float32)


@njit(inline="always")
def exp64(x: float) -> float:
    """The same in double precision, for x ≤ 0. Under e⁻⁷⁰⁰ it is 0."""
    bounded = max(x, _LEAST_EXPONENT_64)
    k = np.rint(bounded * (1 / _LN_2))
    r = bounded - k * _LN_2
    series = 0.0
    for coefficient in _EXP_SERIES_64:
        series = series * r + coefficient
    bits_of_power = (np.int32(k) + _EXPONENT_BIAS_64) << _FRACTION_BITS_64
    power = np.int64(bits_of_power).view(np.float64)
    return series * power if x > _LEAST_EXPONENT_64 else 0.0


@njit(inline="always")
def log64(x: float) -> float:
    """ln x for x > 0, as k ln 2 + ln m with m near 1. ln m = 2 (s + s³/3 + s⁵/5 + …), where s = (m − 1) / (m + 1)."""
    bits = np.float64(x).view(np.int64)
    k = (bits - _BITS_OF_ROOT_HALF) >> _FRACTION_BITS_64
    m = np.int64(bits - (k << _FRACTION_BITS_64)).view(np.float64)
    s = (m - 1) / (m + 1)
    series = 0.0
    for coefficient in _LOG_SERIES_64:
        series = series * (s * s) + coefficient
    return np.int32(k) * _LN_2 + s * series
