"""Array types, and ragged rows as one array."""

from collections.abc import Sequence
from typing import Any

import numpy as np

Array = Any  # a NumPy array or a torch tensor, for code that is written once for both
Observation = dict[str, np.ndarray]


def stack_padded(rows: Sequence[np.ndarray], length: int | None = None) -> np.ndarray:
    """(len(rows), length, ...): a short row repeats its last item, and a long one is cut. By default none is cut."""
    along = np.arange(max(map(len, rows)) if length is None else length)
    return np.array([row.take(along, axis=0, mode="clip") for row in rows])
