"""Compile a loop with numba, and cache it only for as long as the code that it came from is unchanged."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """As `numba.njit`, for a function that may use what is in the files beside its own, and in `elementary.py`.

    It should fill the arrays that it is given, and return none: numba turns a Ctrl-C that comes while it hands one
    back into a `SystemError`.
    """
    settings = {"error_model": "numpy", "nogil": True, **options}

    def compiled(function: Callable[..., Any]) -> Any:
        # numba watches only the function's own file. It names a cache after the function, so we rename that.
        folder = Path(function.__code__.co_filename).parent
        function.__qualname__ += "_" + _digest_of_sources(folder)
        try:
            return njit(function, cache=True, **settings)
        except RuntimeError:  # numba has nowhere to write, as under a read-only install and home
            return njit(function, **settings)

    return compiled


@cache
def _digest_of_sources(folder: Path) -> str:
    files = [*sorted(folder.glob("[a-z]*.py")), Path(__file__).with_name("elementary.py")]
    sources = [file.read_bytes() for file in files]
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]
