"""The inner loops of `Dynamics`, compiled: a step is too little work to spread over thirty NumPy calls.

They take plain arrays, which numba passes fastest, and fill their results in place. `Dynamics` gives the arrays'
shapes. `tests/test_reference_dynamics.py` says the same in plain NumPy, and is the place to start reading.
"""

import numpy as np
from numba import njit

from maze_gaze_env.support.compiling import kernel
from maze_gaze_env.support.elementary import ELEMENTWISE, exp32
from maze_gaze_env.task import fovea
from maze_gaze_env.task.field import EXIT_RADIUS
from maze_gaze_env.task.noise import ENTRIES_PER_WORD, QUANTILES, fill_bits

# What `saccade` returns.
MOVED = 0
NOT_FINITE = 1
ENDED = 2

X = 0
Y = 1

_log_acuity = njit(fovea.log_acuity, inline="always")
_see = njit(fovea.see, inline="always")


@njit(inline="always")
def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@njit(inline="always")
def _squared_distance(a: np.ndarray, b: np.ndarray) -> float:
    dx = float(a[X]) - b[X]
    dy = float(a[Y]) - b[Y]
    return dx**2 + dy**2


@kernel()
def saccade(
    actions: np.ndarray,
    scanpath: np.ndarray,
    steps: np.ndarray,
    over: np.ndarray,
    exits: np.ndarray,
    squared_miss: np.ndarray,
    keys: np.ndarray,
    center: float,
    radius: float,
    relative: bool,
    motor_noise: float,
    skip_ended: bool,
) -> int:
    """Move each gaze and count the step. Nothing changes unless the result is `MOVED`."""
    for value in actions.flat:
        if not np.isfinite(value):
            return NOT_FINITE
    if not skip_ended and over.any():
        return ENDED

    budget = scanpath.shape[1] - 1
    low = center - radius
    high = center + radius
    word = np.empty(1, np.uint64)
    for i in range(len(steps)):
        if over[i]:
            continue
        steps[i] += 1
        step = steps[i]
        old_gaze = scanpath[i, step - 1]
        new_gaze = scanpath[i, step]

        for axis in range(2):
            origin = old_gaze[axis] if relative else center
            aim = origin + radius * _clip(actions[i, axis], -1, 1)
            new_gaze[axis] = _clip(aim, low, high)

        if motor_noise > 0:
            fill_bits(keys[i], -1 - step, word)  # the fovea's noise takes the stream's other direction
            entries = word.view(np.uint16)
            amplitude = np.hypot(new_gaze[X] - old_gaze[X], new_gaze[Y] - old_gaze[Y])
            sd = motor_noise * amplitude
            for axis in range(2):
                landing = new_gaze[axis] + sd * QUANTILES[entries[axis]]
                new_gaze[axis] = _clip(landing, low, high)

        squared_miss[i] = _squared_distance(new_gaze, exits[i])
        over[i] = step == budget
    return MOVED


@kernel()
def locate(
    scanpath: np.ndarray,
    track: np.ndarray,
    exits: np.ndarray,
    steps: np.ndarray,
    center: float,
    radius: float,
    observed_gaze: np.ndarray,
    observed_entrance: np.ndarray,
    time: np.ndarray,
    gaze: np.ndarray,
    ball: np.ndarray,
    on_exit: np.ndarray,
) -> None:
    """Fill the last six arguments. Observed positions are in action units, and the others in pixels."""
    budget = scanpath.shape[1] - 1
    for i, step in enumerate(steps):
        for axis in range(2):
            gaze[i, axis] = scanpath[i, step, axis]
            ball[i, axis] = track[i, step, axis]
            entrance = track[i, 0, axis]
            observed_gaze[i, axis] = (gaze[i, axis] - center) / radius
            observed_entrance[i, axis] = (entrance - center) / radius
        time[i, 0] = step / budget
        on_exit[i] = _squared_distance(gaze[i], exits[i]) <= EXIT_RADIUS**2


@kernel(fastmath=ELEMENTWISE)
def see(
    images: np.ndarray,
    gaze: np.ndarray,
    keys: np.ndarray,
    steps: np.ndarray,
    seen_images: np.ndarray,
    pixel_positions: np.ndarray,
    tau: float,
    sd: float,
    quantum: float,
    clear_center: bool,
) -> None:
    """Fill `seen_images`."""
    xs = pixel_positions[X]
    ys = pixel_positions[Y]
    pixels = len(xs)
    words_per_image = (pixels + ENTRIES_PER_WORD - 1) // ENTRIES_PER_WORD
    words = np.empty(words_per_image, np.uint64)
    entries = words.view(np.uint16)
    normals = np.empty(pixels, np.float32)

    # In single precision, or the loop below would be in double.
    reach = np.float32(tau)
    noise_sd = np.float32(sd)
    one_quantum = np.float32(quantum)
    quanta_per_unit = np.float32(1 / quantum)

    for i in range(len(images)):
        fill_bits(keys[i], steps[i] * words_per_image, words)
        for pixel in range(pixels):  # on its own, since a look-up would keep the next loop from vectorising
            normals[pixel] = QUANTILES[entries[pixel]]

        gaze_x = gaze[i, X]
        gaze_y = gaze[i, Y]
        image = images[i].ravel()
        seen_image = seen_images[i].ravel()
        for pixel in range(pixels):
            m = exp32(_log_acuity(xs[pixel] - gaze_x, ys[pixel] - gaze_y, reach))
            epsilon = noise_sd * normals[pixel]
            seen = _see(np.float32(image[pixel]), m, epsilon, clear_center)
            seen_image[pixel] = np.rint(seen * quanta_per_unit) * one_quantum
