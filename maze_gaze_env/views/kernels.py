"""The inner loops of the views, compiled. They fill their results in place.

`tests/test_levels.py` says the same in plain NumPy. Positions count cells, unless they say pixels.
"""

import numpy as np
from numba import njit

from maze_gaze_env.support.compiling import kernel
from maze_gaze_env.support.elementary import ELEMENTWISE, exp32
from maze_gaze_env.task import fovea
from maze_gaze_env.task.field import PIXELS_PER_CELL

X = 0
Y = 1

_SURE = np.float32(4)  # evidence at which an input begins to saturate
_HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))

_log_acuity = njit(fovea.log_acuity, inline="always")
_evidence_of = njit(fovea.evidence_of, inline="always")


@kernel()
def find_cells(gaze: np.ndarray, center: float, radius: float, cells: np.ndarray) -> None:
    """The nearest to each `gaze`, which is in action units."""
    last_cell = int(center)
    for i in range(len(gaze)):
        for axis in range(2):
            pixel = center + radius * gaze[i, axis]
            cells[i, axis] = min(max(round(pixel / PIXELS_PER_CELL), 0), last_cell)


@kernel()
def aim(moves: np.ndarray, cells: np.ndarray, axes: np.ndarray, center: float, radius: float, out: np.ndarray) -> None:
    """The task's actions, for `moves` along each episode's own two `axes`."""
    last_cell = int(center)
    for i in range(len(moves)):
        for axis in range(2):
            move = moves[i, 0] * axes[i, 0, axis] + moves[i, 1] * axes[i, 1, axis]
            cell = min(max(cells[i, axis] + move, 0), last_cell)
            out[i, axis] = (PIXELS_PER_CELL * cell - center) / radius


@kernel(fastmath=ELEMENTWISE)
def add_evidence(
    seen: np.ndarray,
    gaze: np.ndarray,
    time: np.ndarray,
    times_before: np.ndarray,
    evidence: np.ndarray,
    pixel_positions: np.ndarray,
    center: float,
    radius: float,
    tau: float,
    sd: float,
    clear_center: bool,
) -> None:
    """To `evidence` (n, side²), of each glimpse that is new. An episode at time 0 starts afresh."""
    xs = pixel_positions[X]
    ys = pixel_positions[Y]
    reach = np.float32(tau)
    noise_sd = np.float32(sd)
    for i in range(len(seen)):
        own = evidence[i]
        if time[i, 0] == 0:
            own[:] = 0
        elif time[i, 0] == times_before[i]:
            continue
        image = seen[i].ravel()
        gaze_x = np.float32(center + radius * gaze[i, X])
        gaze_y = np.float32(center + radius * gaze[i, Y])
        for pixel in range(len(own)):
            m = exp32(_log_acuity(xs[pixel] - gaze_x, ys[pixel] - gaze_y, reach))
            own[pixel] += _evidence_of(image[pixel], m, noise_sd, clear_center)


@kernel()
def face_forward(
    time: np.ndarray,
    times_before: np.ndarray,
    cells: np.ndarray,
    cells_before: np.ndarray,
    saccades: np.ndarray,
    axes: np.ndarray,
    evidence: np.ndarray,
    passages: np.ndarray,
    size: int,
    reach: int,
    views: np.ndarray,
) -> None:
    """Fill `views`, and bring the `saccades`, the `axes` and what came before up to date."""
    side = 2 * size - 1
    for i in range(len(cells)):
        x = cells[i, X]
        y = cells[i, Y]
        is_starting = time[i, 0] == 0
        if is_starting:
            _come_in(saccades[i], x, y, size)
        elif time[i, 0] != times_before[i]:
            saccades[i, X] = x - cells_before[i, X]
            saccades[i, Y] = y - cells_before[i, Y]
        times_before[i] = time[i, 0]
        cells_before[i, X] = x
        cells_before[i, Y] = y
        _turn(axes[i], saccades[i, X], saccades[i, Y])

        view = views[i]
        for place in range(len(passages)):
            ahead = passages[place, 0]
            aside = passages[place, 1]
            column = PIXELS_PER_CELL * x + ahead * axes[i, 0, X] + aside * axes[i, 1, X]
            row = PIXELS_PER_CELL * y + ahead * axes[i, 0, Y] + aside * axes[i, 1, Y]
            is_inside = 0 <= column < side and 0 <= row < side
            view[place] = evidence[i, row * side + column] / _SURE if is_inside else 0
        for place in range(len(passages)):  # on its own, so that it vectorises
            view[place] = _tanh(view[place])

        others = view[len(passages) :]
        for axis in range(2):
            dx = axes[i, axis, X]
            dy = axes[i, axis, Y]
            others[axis] = min(_room(x, y, dx, dy, size) / (reach + 1), 1)
            others[2 + axis] = min(_room(x, y, -dx, -dy, size) / (reach + 1), 1)
            others[4 + axis] = min((saccades[i, X] * dx + saccades[i, Y] * dy) / reach, 1)
        others[6] = 1 if is_starting else 0


@njit(inline="always")
def _room(x: int, y: int, dx: int, dy: int, size: int) -> int:
    """Cells to the border, along a heading."""
    along = x if dx != 0 else y
    return size - 1 - along if dx + dy > 0 else along


@njit(inline="always")
def _come_in(saccade: np.ndarray, x: int, y: int, size: int) -> None:
    """As if just in from the nearest border."""
    least = size
    for dx, dy in _HEADINGS:
        room = _room(x, y, dx, dy, size)
        if room < least:
            least = room
            saccade[X] = -dx
            saccade[Y] = -dy


@njit(inline="always")
def _turn(axes: np.ndarray, dx: int, dy: int) -> None:
    """Make `axes` the turn or mirror under which a saccade points right, or right and down."""
    along_x = 1 if abs(dy) > abs(dx) else 0  # which of the view's axes
    axes[:] = 0
    axes[along_x, X] = -1 if dx < 0 else 1
    axes[1 - along_x, Y] = -1 if dy < 0 else 1


@njit(inline="always")
def _tanh(x: np.float32) -> np.float32:
    one = np.float32(1)
    falling = exp32(max(np.float32(-2) * abs(x), np.float32(-60)))
    return np.copysign((one - falling) / (one + falling), x)
