"""Forward-backward over the walks from one entrance, compiled: the sum of `torch_walkers.py`, with no gradient.

On a cell, a walker's state is `heading · phases + phase`. Every hop leads from a black cell of a chessboard to a white
one or back, so a hop works on one colour's places, and of those only on the *window* that holds walkers.
Each innermost loop runs along a window, from index 0, which lets it vectorise.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from maze_gaze_agents.observers.chessboard import Chessboard, chessboard, on_chessboard
from maze_gaze_agents.observers.visits import Visits, empty_visits
from maze_gaze_env.mazes.marks import EAST, NORTH, SOUTH, WEST
from maze_gaze_env.support.compiling import kernel

_LANES = 16  # the most float32 that a processor takes at once. A window's width is a multiple of it
_IN_ANY_ORDER = {"reassoc", "contract", "nsz"}  # lets sums be vectorised
_ZERO = np.float32(0)
_LEAST_CHANCE = np.float32(1e-20)  # products of smaller numbers would be subnormal, and slow
_GREATEST_WORTH = 1e36  # it fits a float32, and only a place with no walker would have more


class WalkModel(NamedTuple):
    """Weights, in float32."""

    turns: np.ndarray  # (states, states): of going [to, from] each state
    entries: np.ndarray  # (4, phases): of each state, after the hop from the entrance
    arrivals: np.ndarray  # (4, size, size): of coming onto each cell by each heading. It should offset the gates there
    gates: np.ndarray  # (4, size, size): of leaving each cell by each heading. 0 where that leaves the maze
    exits: np.ndarray  # (size, size): of ending on each cell
    last_exits: np.ndarray  # (size, size): the same, after the last hop
    negligible: float  # a share of the weight of all walkers. A state that has less is dropped


def visits(model: WalkModel, entrance: int, most_hops: int, least: float, since: int = 1) -> tuple[Visits, float]:
    """Where the walker goes from the cell `entrance`, and the log of the total weight of all its walks.

    A visit whose probability is under `least` is left out. Before hop `since`, only the walks that end are counted.
    """
    board = chessboard(len(model.exits), spare=_LANES)
    room = empty_visits(most_hops * board.cells.shape[1])
    first, log_weight = _fill(tuple(room), tuple(model), tuple(board), entrance, most_hops, least, since)
    return Visits(*(column[first:] for column in room)), log_weight


class _Colour(NamedTuple):
    """A model's weights on the places of one colour."""

    arrivals: np.ndarray  # (4, places)
    gates: np.ndarray  # (4, places)
    exits: np.ndarray  # (places,)
    last_exits: np.ndarray
    cells: np.ndarray
    shifts: np.ndarray  # (4,)


class _Hop(NamedTuple):
    """The walkers after a hop."""

    start: int  # the window's first place
    weights: np.ndarray  # (states, the window's width)
    scale: float  # what they were divided by


@kernel(fastmath=_IN_ANY_ORDER)
def _fill(
    columns: tuple,
    parts_of_model: tuple,
    parts_of_board: tuple,
    entrance: int,
    most_hops: int,
    least: float,
    since: int,
) -> tuple[int, float]:
    """Fill the end of the columns. Returns the first row filled, and the log of the total weight."""
    found = Visits(*columns)  # numba takes in a plain tuple much sooner
    model = WalkModel(*parts_of_model)
    board = Chessboard(*parts_of_board)
    colour, place = board.squares[entrance]
    by_parity_of_hop = (_of_colour(model, board, colour), _of_colour(model, board, 1 - colour))

    states = len(model.turns)
    arriving = np.zeros((states, board.cells.shape[1]), np.float32)
    for state in range(states):
        heading, phase = divmod(state, states // 4)
        arriving[state, place + board.shifts[colour, heading]] = model.entries[heading, phase]

    hops, ended = _forward(model, by_parity_of_hop, arriving, most_hops)
    if ended == 0:
        hops.clear()
    log_weight = np.log(ended)
    for hop in hops:
        log_weight += np.log(hop.scale)
    return _backward(found, model.turns, by_parity_of_hop, hops, ended, most_hops, least, since), log_weight


@njit
def _of_colour(model: WalkModel, board: Chessboard, colour: int) -> _Colour:
    cells = board.cells[colour]
    return _Colour(
        on_chessboard(model.arrivals.reshape(4, -1), cells),
        on_chessboard(model.gates.reshape(4, -1), cells),
        on_chessboard(model.exits.reshape(1, -1), cells)[0],
        on_chessboard(model.last_exits.reshape(1, -1), cells)[0],
        cells,
        board.shifts[colour],
    )


@njit
def _forward(
    model: WalkModel, by_parity_of_hop: tuple[_Colour, _Colour], arriving: np.ndarray, most_hops: int
) -> tuple[list[_Hop], float]:
    """The weight of getting to each state after each hop, and that of all the walks, on the last hop's scale."""
    states, places = arriving.shape
    margin = max(by_parity_of_hop[0].shifts[SOUTH], by_parity_of_hop[1].shifts[SOUTH])  # no shift is greater
    store = _aligned(most_hops * states * places)
    room_for_turned = _aligned(states * places)
    room_for_totals = np.empty(places, np.float32)

    hops = []
    start = margin
    stop = places - margin - _LANES
    under_way = model.entries.sum()
    ended = 0.0
    for number in range(1, most_hops + 1):
        if under_way <= model.negligible * ended:
            break
        colour = by_parity_of_hop[number % 2]
        width = (stop - start + _LANES - 1) // _LANES * _LANES
        weights = store[: states * width].reshape(states, width)
        store = store[states * width :]
        scale = ended + under_way
        hop = _Hop(start, weights, scale)
        hops.append(hop)
        _arrive(colour, hop, arriving, model.negligible)

        here = _over_states(weights, room_for_totals)
        ended = ended / scale + _dot(here, _exits(colour, hop, is_last=number == most_hops))
        under_way = _leave(colour, hop, _turned(model.turns, weights, room_for_turned), arriving)

        first, last = _occupied(here)
        stop = min(start + last + margin, places - margin - _LANES)
        start = max(start + first - margin, margin)
    return hops, ended


@njit
def _arrive(colour: _Colour, hop: _Hop, arriving: np.ndarray, negligible: float) -> None:
    """Move the weights from `arriving` into the hop's."""
    floor = np.float32(negligible * hop.scale)
    inverse_scale = np.float32(1 / hop.scale)
    for state in range(len(hop.weights)):
        incoming = arriving[state, hop.start :]
        arrivals = colour.arrivals[_heading(state, hop), hop.start :]
        for place in range(hop.weights.shape[1]):
            kept = incoming[place] if incoming[place] > floor else _ZERO
            hop.weights[state, place] = kept * inverse_scale * arrivals[place]
            incoming[place] = 0


@njit
def _leave(colour: _Colour, hop: _Hop, turned: np.ndarray, arriving: np.ndarray) -> np.float32:
    """Take the walkers through the gates into `arriving`. Returns their total weight."""
    total = _ZERO
    for state in range(len(hop.weights)):
        heading = _heading(state, hop)
        gates = colour.gates[heading, hop.start :]
        outgoing = arriving[state, hop.start + colour.shifts[heading] :]
        for place in range(hop.weights.shape[1]):
            weight = gates[place] * turned[state, place]
            outgoing[place] = weight
            total += weight
    return total


@njit
def _backward(
    found: Visits,
    turns: np.ndarray,
    by_parity_of_hop: tuple[_Colour, _Colour],
    hops: list[_Hop],
    ended: float,
    most_hops: int,
    least: float,
    since: int,
) -> int:
    """Fill `found` from its last row, and return the first.

    A state's *worth* is the probability that a unit of weight in it stands for.
    """
    states = len(turns)
    places = len(by_parity_of_hop[0].cells)
    later = np.zeros((states, places), np.float32)  # the worth of a walker that arrives by the next hop
    room_for_leaving = _aligned(states * places)
    room_for_turned = _aligned(states * places)
    room_for_totals = np.empty(places, np.float32)
    worth_of_exits = np.empty(places, np.float32)
    passing = np.empty(places, np.float32)

    row = len(found.hop)
    worth_of_ending = 1 / ended
    for number in range(len(hops), 0, -1):
        hop = hops[number - 1]
        colour = by_parity_of_hop[number % 2]
        here = _over_states(hop.weights, room_for_totals)
        exits = _exits(colour, hop, is_last=number == most_hops)
        for place in range(len(here)):
            worth_of_exits[place] = exits[place] * np.float32(min(worth_of_ending, _GREATEST_WORTH))
            passing[place] = here[place] * worth_of_exits[place]
        worth_of_ending /= hop.scale

        if number >= since:
            leaving = _back_through_gates(colour, hop, later, room_for_leaving)
            going_on = _turned(turns.T, leaving, room_for_turned)
            _back_onto_cells(colour, hop, going_on, worth_of_exits, later, passing)

        for place in range(len(here)):
            if passing[place] > least:
                row -= 1
                found.hop[row] = number
                found.cell[row] = colour.cells[hop.start + place]
                found.passing[row] = passing[place]
                found.ending[row] = here[place] * worth_of_exits[place]
    return row


@njit
def _back_through_gates(colour: _Colour, hop: _Hop, later: np.ndarray, room: np.ndarray) -> np.ndarray:
    """The worth of a walker that is about to leave in each state, written at the start of `room`. It clears `later`."""
    leaving: np.ndarray = room[: hop.weights.size].reshape(hop.weights.shape)
    for state in range(len(hop.weights)):
        heading = _heading(state, hop)
        gates = colour.gates[heading, hop.start :]
        beyond = later[state, hop.start + colour.shifts[heading] :]
        for place in range(leaving.shape[1]):
            leaving[state, place] = gates[place] * beyond[place]
            beyond[place] = 0
    return leaving


@njit
def _back_onto_cells(
    colour: _Colour, hop: _Hop, going_on: np.ndarray, worth_of_exits: np.ndarray, later: np.ndarray, passing: np.ndarray
) -> None:
    """Add the walkers that go on to `passing`, and fill `later` for the hop before this one."""
    inverse_scale = np.float32(1 / hop.scale)
    for state in range(len(hop.weights)):
        arrivals = colour.arrivals[_heading(state, hop), hop.start :]
        worth_of_arriving = later[state, hop.start :]
        for place in range(going_on.shape[1]):
            weight = hop.weights[state, place]
            worth = worth_of_exits[place] + going_on[state, place]
            if weight * worth > _LEAST_CHANCE:  # where no walker is, nothing bounds the worth, and it would overflow
                passing[place] += weight * going_on[state, place]
                worth_of_arriving[place] = worth * arrivals[place] * inverse_scale


@njit(inline="always")
def _heading(state: int, hop: _Hop) -> int:
    return 4 * state // len(hop.weights)


@njit
def _exits(colour: _Colour, hop: _Hop, is_last: bool) -> np.ndarray:
    """From the start of the hop's window."""
    if is_last:
        return colour.last_exits[hop.start :]
    return colour.exits[hop.start :]


@njit
def _turned(turns: np.ndarray, weights: np.ndarray, room: np.ndarray) -> np.ndarray:
    """`turns @ weights`, written at the start of `room`. It skips the turns that are never made."""
    for i in range(weights.size):
        room[i] = 0
    turned = room[: weights.size].reshape(weights.shape)
    phases = len(turns) // 4
    for state in range(len(turns)):
        for phase in range(phases):
            east = EAST * phases + phase
            south = SOUTH * phases + phase
            west = WEST * phases + phase
            north = NORTH * phases + phase
            shares = (turns[state, east], turns[state, south], turns[state, west], turns[state, north])
            if max(shares) == 0:
                continue
            for place in range(weights.shape[1]):
                turned[state, place] += (
                    shares[EAST] * weights[east, place]
                    + shares[SOUTH] * weights[south, place]
                    + shares[WEST] * weights[west, place]
                    + shares[NORTH] * weights[north, place]
                )
    return turned


@njit
def _over_states(weights: np.ndarray, room: np.ndarray) -> np.ndarray:
    """`weights.sum(0)`, written at the start of `room`."""
    totals = room[: weights.shape[1]]
    for place in range(len(totals)):
        totals[place] = 0
    for state in range(len(weights)):
        for place in range(len(totals)):
            totals[place] += weights[state, place]
    return totals


@njit
def _dot(short: np.ndarray, long: np.ndarray) -> np.float32:
    total = _ZERO
    for place in range(len(short)):
        total += short[place] * long[place]
    return total


@njit
def _occupied(weights: np.ndarray) -> tuple[int, int]:
    """The start and the stop of the stretch that is not 0."""
    start = 0
    stop = len(weights)
    while start < stop and weights[start] == 0:
        start += 1
    while start < stop and weights[stop - 1] == 0:
        stop -= 1
    return start, stop


@njit
def _aligned(numbers: int) -> np.ndarray:
    """An empty array that starts on a multiple of `_LANES` in memory, from where a processor loads twice as fast."""
    room = np.empty(numbers + _LANES, np.float32)
    past_a_multiple = np.int64(room.ctypes.data) // room.itemsize % _LANES
    return room[_LANES - past_a_multiple :]
