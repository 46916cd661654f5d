"""One scanpath. It needs no table library, so `play` can make one in a base install."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Trial(NamedTuple):
    """One subject's fixations on one showing of a stimulus."""

    subject: str
    trial: str
    stimulus: str
    xy: np.ndarray  # (n, 2)
    onset_s: np.ndarray  # (n,) from the start of the trial
    duration_s: np.ndarray  # (n,) NaN where unknown

    def take(self, fixations: Sequence[int] | np.ndarray) -> Trial:
        """The same trial, with only the fixations of these numbers."""
        rows = np.asarray(fixations, int)
        return self._replace(xy=self.xy[rows], onset_s=self.onset_s[rows], duration_s=self.duration_s[rows])
