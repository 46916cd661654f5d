"""The agent's saliency: the corridor that, by the glimpses so far, leads on from the entrance beyond the gaze."""

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.observers.belief import Belief
from maze_gaze_agents.observers.paths import closeness, nearest_hop
from maze_gaze_agents.observers.visits import Visits, maps_by_hop
from maze_gaze_env import Field

_LEAD = 4.0  # cells beyond the gaze, where the corridor is most salient
_REACH = 2.5  # cells: the spread round that place
_ELSEWHERE = 0.005  # the saliency of the rest of the corridor
_MOST_ON_EXIT = 3.0  # cells' worth. Every hop after a path's end is on its exit
_HOPS_PER_SIDE = 3  # paths are followed for this many times the maze's side
_PIXELS_PER_CELL = 2
_BLUR = 1.5  # pixels
_LEAST_EXPONENT = -30  # of the blur, to keep its products clear of slow, subnormal numbers
_FLOOR = 2e-3  # everywhere, so that attention near the gaze never vanishes


def corridor_ahead(belief: Belief) -> np.ndarray:
    """(n, 57, 57) saliency."""

    def of_some(solutions: list[Visits], rows: slice) -> np.ndarray:
        size = belief.field.size
        path_by_hop = torch.from_numpy(maps_by_hop(solutions, size, range(1, _HOPS_PER_SIDE * size + 1)))
        return _ahead(path_by_hop, belief.gaze[rows], belief.field)

    return np.concatenate(belief.read(of_some))


def _ahead(path_by_hop: Tensor, gaze: Tensor, field: Field) -> np.ndarray:
    """From maps (n, hops, size, size)."""
    hops = torch.arange(path_by_hop.shape[1])
    beyond_gaze = hops - nearest_hop(closeness(path_by_hop, gaze))[:, None]
    near_lead = (-(((beyond_gaze - _LEAD) / _REACH) ** 2) / 2).exp()
    interest = _ELSEWHERE + torch.where(beyond_gaze > 0, near_lead, 0)

    on_cells = torch.einsum("nk,nkyx->nyx", interest, path_by_hop).clamp(max=_MOST_ON_EXIT)
    return _onto_pixels(on_cells, field).numpy() + _FLOOR


def _onto_pixels(on_cells: Tensor, field: Field) -> Tensor:
    cell_centers = _PIXELS_PER_CELL * torch.arange(field.size)
    cell_to_pixel = torch.tensor(field.grid)[:, None] - cell_centers
    blur = (-((cell_to_pixel / _BLUR) ** 2) / 2).clamp(min=_LEAST_EXPONENT).exp()
    return blur @ on_cells @ blur.T
