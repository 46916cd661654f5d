"""SceneWalk's state after a fixation, and the priority map that is read from it."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

_LEAST_TOTAL = 1e-150  # its square, in the gradient of a quotient, is still above 0


class Maps(NamedTuple):
    """The model after a fixation of each of n scanpaths. Maps are (n, G, G), or (k, n, G, G) for k fixations."""

    attention: Tensor
    inhibition: Tensor
    potential: Tensor  # max(u, 0)
    zeta: Tensor
    recent: np.ndarray  # (1 or 2, n, 2): the last fixations, in order
    pending: np.ndarray  # (n,) seconds of the last fixation that come after the next is chosen

    @property
    def priority(self) -> Tensor:
        """P, from which the next fixation is drawn."""
        return self._as_probability(self.potential)

    def shown(self) -> dict[str, Tensor]:
        """The three maps that figures show, by name."""
        return {"attention": self.attention, "inhibition": self.inhibition, "priority": self.priority}

    def probability(self, cells: np.ndarray) -> Tensor:
        """P at one (column, row) of each map."""
        size = self.potential.shape[-1]
        places = torch.from_numpy(cells[..., 1] * size + cells[..., 0])
        potential_there = self.potential.flatten(-2).gather(-1, places[..., None])
        as_maps_of_one_cell = potential_there[..., None]
        return self._as_probability(as_maps_of_one_cell)[..., 0, 0]

    def cells_at(self, quantiles: np.ndarray) -> np.ndarray:
        """(n, 2): the (column, row) at which each P, summed along its rows, reaches its quantile."""
        size = self.potential.shape[-1]
        mean_of_rows = self.potential.mean(-1, keepdim=True)
        of_rows = size * self._as_probability(mean_of_rows)[..., 0].numpy(force=True)
        rows, left = _place_of(quantiles, of_rows)
        potential_in_row = self.potential[np.arange(len(rows)), rows, None]
        columns, _ = _place_of(left, self._as_probability(potential_in_row)[:, 0].numpy(force=True))
        return np.column_stack([columns, rows])

    def last(self) -> Maps:
        """Of the maps after k fixations, those after the last."""
        return self._replace(attention=self.attention[-1], inhibition=self.inhibition[-1], potential=self.potential[-1])

    def _as_probability(self, potential: Tensor) -> Tensor:
        """P = (1 − ζ) · norm(max(u, 0)) + ζ / G², for all or some of the cells. A map of zeros counts as uniform."""
        uniform = 1 / self.potential.shape[-1] ** 2
        whole = total(self.potential)
        normalised = torch.where(whole > 0, potential / whole.clamp(min=_LEAST_TOTAL), uniform)
        return (1 - self.zeta) * normalised + self.zeta * uniform


def _place_of(quantiles: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the running sums of `probabilities` (n, k) reach `quantiles` (n,), and how far into that place."""
    earlier = probabilities[:, :-1].cumsum(1) < quantiles[:, None]
    return earlier.sum(1), quantiles - (probabilities[:, :-1] * earlier).sum(1)


def total(maps: Tensor) -> Tensor:
    """(..., 1, 1): the sum of each map."""
    return maps.sum((-2, -1), keepdim=True)


def reusing(spent: Tensor) -> Tensor | None:
    """An `out=` that writes a result over maps that are no longer needed, unless a gradient may need them.

    Fresh memory from the system costs about half as much again as the arithmetic on it.
    """
    if torch.is_grad_enabled():
        return None
    return spent
