"""Array types, and arrays made from users' values and from ragged rows."""

import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from maze_gaze_env.support.errors import UserError

Array = Any  # a NumPy array or a torch tensor, for code that is written once for both
Observation = dict[str, np.ndarray]


def as_array(name: str, value: Any, dtype: DTypeLike | None = None) -> np.ndarray:
    """A user's `value` as a new array in C order, or an error that says what `name` must be."""
    try:
        return np.array(value, dtype, order="C")
    except TypeError, ValueError, OverflowError:
        raise UserError(f"{name} must be numbers, in rows of equal length, not {reprlib.repr(value)}") from None


def any_of(flags: np.ndarray) -> bool:
    """Several times quicker than `flags.any()` on a short array. NumPy holds True as the byte 1."""
    return 1 in flags.tobytes()


def row_of(batch: Any, row: int) -> Any:
    """Of an array, or of each in a dict."""
    if isinstance(batch, dict):
        return {name: part[row] for name, part in batch.items()}
    return batch[row]


def stack_padded(rows: Sequence[np.ndarray], length: int | None = None) -> np.ndarray:
    """(len(rows), length, ...): a short row repeats its last item, and a long one is cut. By default none is cut."""
    if length is None:
        length = max(len(row) for row in rows)
    along = np.arange(length)
    return np.array([row.take(along, axis=0, mode="clip") for row in rows])
