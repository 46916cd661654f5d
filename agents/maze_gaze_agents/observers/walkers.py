"""Forward-backward over the walks from one entrance, compiled, and only over the cells that hold a walker.

This is the sum that `paths.posterior` takes, without its gradient. Here a walk may also be of any length, run along
the border, and end anywhere. On a cell, a walker's state is `heading · PHASES + phase`.
"""

from typing import NamedTuple

import numpy as np

from maze_gaze_env.support.compiling import kernel

PHASES = 3
_STATES = 4 * PHASES
_NEGLIGIBLE = 1e-9  # of the weight of all walkers
_IN_ANY_ORDER = {"reassoc", "contract"}  # lets sums be vectorised


class WalkModel(NamedTuple):
    """Weights, in float64. Cells are numbered `y · size + x`."""

    turns: np.ndarray  # (states, states): of going [to, from] each state
    first_phase: int
    entries: np.ndarray  # (4,): of leaving the entrance east, south, west and north
    arrivals: np.ndarray  # (cells, 4): of coming onto each cell by each heading. It should offset that cell's gates
    gates: np.ndarray  # (cells, 4): of leaving each cell by each heading. 0 where that leaves the maze
    exits: np.ndarray  # (cells,): of ending on each cell


class Visits(NamedTuple):
    """A row for each cell that the walker may be on after each hop."""

    hop: np.ndarray  # from 1
    cell: np.ndarray
    passing: np.ndarray  # the probability of being there
    ending: np.ndarray  # and of also ending there


def visits(model: WalkModel, entrance: int, most_hops: int) -> tuple[Visits, float]:
    """Where the walker goes, and the log of the total weight of all the walks that end within `most_hops`."""
    cells, weights, bounds, scales, ended = _forward(*model, entrance, most_hops)
    if ended == 0:
        return Visits(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0)), -np.inf
    passing, ending = _backward(
        model.turns, model.arrivals, model.gates, model.exits, cells, weights, bounds, scales, ended
    )
    hops = np.arange(1, len(bounds)).repeat(np.diff(bounds))
    return Visits(hops, cells, passing, ending), float(np.log(ended) + np.log(scales).sum())


@kernel(fastmath=_IN_ANY_ORDER)
def _forward(
    turns: np.ndarray,
    first_phase: int,
    entries: np.ndarray,
    arrivals: np.ndarray,
    gates: np.ndarray,
    exits: np.ndarray,
    entrance: int,
    most_hops: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]:
    """Every hop's cells and weights, end to end; where each hop's begin; each hop's scale; and the weight ended."""
    moves = _moves(len(exits))
    arriving = np.zeros((len(exits), _STATES))
    totals = np.zeros(len(exits))  # of `arriving`, on each cell
    for heading in range(4):
        if entries[heading] > 0:
            arriving[entrance + moves[heading], heading * PHASES + first_phase] = entries[heading]
            totals[entrance + moves[heading]] = entries[heading]

    cells = np.empty(32 * len(exits), np.intp)
    weights = np.empty((len(cells), _STATES), np.float32)
    bounds = [0]
    scales: list[float] = []
    ended = 0.0
    while len(scales) < most_hops:
        rows = bounds[-1]
        if rows + len(exits) > len(cells):
            cells = np.concatenate((cells, np.empty_like(cells)))
            weights = np.concatenate((weights, np.empty_like(weights)))
        scale = ended + totals.sum()
        if scale == 0:
            break
        ended /= scale
        for cell in range(len(exits)):
            if totals[cell] > _NEGLIGIBLE * scale:
                cells[rows] = cell
                for state in range(_STATES):
                    weights[rows, state] = arriving[cell, state] * arrivals[cell, state // PHASES] * (1 / scale)
                    ended += weights[rows, state] * exits[cell]
                rows += 1
        scales.append(scale)
        bounds.append(rows)
        if rows == bounds[-2]:
            break

        arriving[:] = 0
        totals[:] = 0
        for row in range(bounds[-2], rows):
            cell = cells[row]
            for state in range(_STATES):
                heading = state // PHASES
                if gates[cell, heading] > 0:
                    turning = 0.0
                    for before in range(_STATES):
                        turning += turns[state, before] * weights[row, before]
                    arriving[cell + moves[heading], state] = turning * gates[cell, heading]
                    totals[cell + moves[heading]] += turning * gates[cell, heading]
    return cells[: bounds[-1]], weights[: bounds[-1]], np.array(bounds), np.array(scales), ended


@kernel(fastmath=_IN_ANY_ORDER)
def _backward(
    turns: np.ndarray,
    arrivals: np.ndarray,
    gates: np.ndarray,
    exits: np.ndarray,
    cells: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    scales: np.ndarray,
    ended: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's probability of passing, and of ending. A state's worth is the probability of a unit of weight."""
    moves = _moves(len(exits))
    passing = np.zeros(len(cells))
    ending = np.zeros(len(cells))
    worth = np.zeros((len(exits), _STATES))
    later = np.zeros((len(exits), _STATES))  # the same, one hop on
    worth_of_ending = 1 / ended
    for hop in range(len(scales) - 1, -1, -1):
        for row in range(bounds[hop], bounds[hop + 1]):
            cell = cells[row]
            for before in range(_STATES):
                worth[cell, before] = exits[cell] * worth_of_ending
            for state in range(_STATES):
                heading = state // PHASES
                if gates[cell, heading] > 0:
                    onward = gates[cell, heading] * later[cell + moves[heading], state]
                    for before in range(_STATES):
                        worth[cell, before] += turns[state, before] * onward
            for state in range(_STATES):
                passing[row] += weights[row, state] * worth[cell, state]
                ending[row] += weights[row, state] * exits[cell] * worth_of_ending
                worth[cell, state] *= arrivals[cell, state // PHASES] * (1 / scales[hop])
        worth_of_ending /= scales[hop]
        later, worth = worth, later
        worth[:] = 0
    return passing, ending


@kernel(inline="always")
def _moves(cells: int) -> np.ndarray:
    """What a hop east, south, west and north adds to a cell's number."""
    size = round(cells**0.5)
    return np.array([1, size, -1, -size])
