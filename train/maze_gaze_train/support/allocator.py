"""Keep freed memory for reuse."""

import ctypes
import platform
from functools import cache

# From glibc's malloc.h.
_TRIM_THRESHOLD = -1
_TOP_PAD = -2
_MMAP_THRESHOLD = -3


@cache
def keep_freed_memory() -> None:
    """By default glibc hands each step's arrays back to the system, and the next step faults them in again.

    That can cost as much as the arithmetic. This lets it keep up to 512 MB.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_TRIM_THRESHOLD, 512 << 20)
        libc.mallopt(_TOP_PAD, 64 << 20)  # the size of a helper thread's heaps, which are otherwise handed back whole
