"""Where a walker goes, as a table, and the maps that are read from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maze_gaze_env.support.compiling import kernel


class Visits(NamedTuple):
    """A row for each cell that the walker may be on after each hop."""

    hop: np.ndarray  # from 1
    cell: np.ndarray  # y · size + x
    passing: np.ndarray  # the probability of being there
    ending: np.ndarray  # and of also ending there

    def mixed_with(self, other: Visits, chance_of_other: float) -> Visits:
        own_chance = 1 - chance_of_other
        return Visits(
            np.concatenate([self.hop, other.hop]),
            np.concatenate([self.cell, other.cell]),
            np.concatenate([own_chance * self.passing, chance_of_other * other.passing]),
            np.concatenate([own_chance * self.ending, chance_of_other * other.ending]),
        )


def empty_visits(rows: int) -> Visits:
    hop, cell = np.empty((2, rows), np.int32)
    passing, ending = np.empty((2, rows), np.float32)
    return Visits(hop, cell, passing, ending)


def on_each_cell(cell: np.ndarray, chance: np.ndarray, cells: int) -> np.ndarray:
    """`np.bincount`, which would first copy both columns."""
    totals = np.zeros(cells)
    _add_to(totals, cell, chance)
    return totals


@kernel()
def _add_to(totals: np.ndarray, cell: np.ndarray, chance: np.ndarray) -> None:
    for row in range(len(cell)):
        totals[cell[row]] += chance[row]


def maps_by_hop(walkers: Sequence[Visits], size: int, hops: range) -> np.ndarray:
    """(walkers, hops, size, size): the probability of each cell after each hop. A walker that has ended stays."""
    maps = np.empty((len(walkers), len(hops), size**2), np.float32)
    for own_visits, own_maps in zip(walkers, maps, strict=True):
        _fill(own_maps, *own_visits, hops.start)
    return maps.reshape(len(walkers), len(hops), size, size)


@kernel()
def _fill(
    maps: np.ndarray, hop: np.ndarray, cell: np.ndarray, passing: np.ndarray, ending: np.ndarray, first_hop: int
) -> None:
    hops, cells = maps.shape
    has_nowhere_to_go = len(hop) == 0
    if has_nowhere_to_go:
        maps.fill(1 / cells)
        return

    maps.fill(0)
    for row in range(len(hop)):
        first_map_after = max(hop[row] + 1 - first_hop, 0)
        if first_map_after < hops:
            maps[first_map_after, cell[row]] += ending[row]
    for i in range(hops - 1):
        earlier = maps[i]
        later = maps[i + 1]
        for place in range(cells):
            later[place] += earlier[place]

    for row in range(len(hop)):
        if first_hop <= hop[row] < first_hop + hops:
            maps[hop[row] - first_hop, cell[row]] += passing[row]
