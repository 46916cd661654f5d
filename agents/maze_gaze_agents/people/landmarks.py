"""Places that the next fixation may be drawn to."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from torch import Tensor

# Each landmark's place along the path, in cells from the gaze. The furthest two are the entrance and the exit.
CELLS_FROM_GAZE = (0, -1000, -8, -5, -3, -2, -1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 17, 21, 1000)
COUNT = len(CELLS_FROM_GAZE)
HERE = CELLS_FROM_GAZE.index(0)
AHEAD = CELLS_FROM_GAZE.index(5)
EXIT = CELLS_FROM_GAZE.index(1000)


class Landmarks(NamedTuple):
    position: Tensor  # (..., landmarks, 2) pixels
    course: Tensor  # (..., landmarks, 2, 2): where the path is a little before and after, from there
    traits: Tensor  # (..., landmarks, traits): its uncertainty, the chance that it is the exit, and any more
    log_prior: Tensor  # (..., landmarks): added to the log of its weight
    context: Tensor  # (..., features)

    @classmethod
    def joined(cls, several: Sequence[Landmarks], join: Callable[[list[Tensor]], Tensor]) -> Landmarks:
        return cls(*(join(list(parts)) for parts in zip(*several, strict=True)))

    def indexed(self, index: Any) -> Landmarks:
        return Landmarks(*(part[index] for part in self))
