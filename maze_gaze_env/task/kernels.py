"""The inner loops of `Dynamics`, compiled: a step is too little work to spread over thirty NumPy calls.

Shapes: n episodes, t steps so far, `scanpath` and `track` (n, budget + 1, 2), images (n, 1, side, side).
"""

import numpy as np
from numba import njit

from maze_gaze_env.support.compiling import kernel
from maze_gaze_env.task import fovea
from maze_gaze_env.task.field import EXIT_RADIUS
from maze_gaze_env.task.noise import QUANTILES, fill_bits

MOVED, NOT_FINITE, ENDED = range(3)

_log_acuity, _see = njit(fovea.log_acuity, inline="always"), njit(fovea.see, inline="always")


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
    word = np.empty(1, np.uint64)
    for i in range(len(steps)):
        if over[i]:
            continue
        t = steps[i] = steps[i] + 1
        old, new = scanpath[i, t - 1], scanpath[i, t]
        for k in range(2):
            aim = (old[k] if relative else center) + radius * min(max(actions[i, k], -1), 1)
            new[k] = min(max(aim, center - radius), center + radius)
        if motor_noise:
            fill_bits(keys[i], -1 - t, word)  # the fovea's noise takes the stream's other direction
            sd = motor_noise * np.hypot(new[0] - old[0], new[1] - old[1])
            for k in range(2):
                landing = new[k] + sd * QUANTILES[word.view(np.uint16)[k]]
                new[k] = min(max(landing, center - radius), center + radius)
        squared_miss[i] = (float(new[0]) - exits[i, 0]) ** 2 + (float(new[1]) - exits[i, 1]) ** 2
        over[i] = t == scanpath.shape[1] - 1
    return MOVED


@kernel()
def locate(
    scanpath: np.ndarray,
    track: np.ndarray,
    exits: np.ndarray,
    steps: np.ndarray,
    center: float,
    radius: float,
    observed: np.ndarray,
    time: np.ndarray,
    hidden: np.ndarray,
    on_exit: np.ndarray,
) -> None:
    """Fill `observed` with gaze and entrance in action units, and `hidden` with gaze, ball and exit."""
    for i, t in enumerate(steps):
        for k in range(2):
            observed[0, i, k] = (scanpath[i, t, k] - center) / radius
            observed[1, i, k] = (track[i, 0, k] - center) / radius
            hidden[0, i, k], hidden[1, i, k], hidden[2, i, k] = scanpath[i, t, k], track[i, t, k], exits[i, k]
        time[i, 0] = t / (scanpath.shape[1] - 1)
        dx, dy = float(scanpath[i, t, 0]) - exits[i, 0], float(scanpath[i, t, 1]) - exits[i, 1]
        on_exit[i] = dx**2 + dy**2 <= EXIT_RADIUS**2


@kernel(fastmath={"nnan", "nsz", "afn", "ninf"})
def log_mask(gaze: np.ndarray, pixels: np.ndarray, tau: float, out: np.ndarray) -> None:
    """`pixels` is (2, side²): every pixel's y, and its x. One long loop vectorises better than two short ones."""
    ys, xs = pixels[0], pixels[1]
    for i in range(len(gaze)):
        flat, x, y = out[i].ravel(), gaze[i, 0], gaze[i, 1]
        for p in range(len(flat)):
            flat[p] = _log_acuity(xs[p] - x, ys[p] - y, np.float32(tau))


@kernel()
def see(
    images: np.ndarray,
    keys: np.ndarray,
    steps: np.ndarray,
    sd: float,
    quantum: float,
    clear_center: bool,
    masks: np.ndarray,
) -> None:
    """Turn `masks` into the seen images, in place."""
    pixels = images[0].size
    words, epsilon = np.empty((pixels + 3) // 4, np.uint64), np.empty(pixels, np.float32)
    entries, scale = words.view(np.uint16), np.float32(sd)
    coarse, fine = np.float32(quantum), np.float32(1 / quantum)
    for i in range(len(images)):
        fill_bits(keys[i], steps[i] * len(words), words)
        for p in range(pixels):
            epsilon[p] = QUANTILES[entries[p]]
        image, out = images[i].ravel(), masks[i].ravel()
        for p in range(pixels):
            seen = _see(np.float32(image[p]), out[p], scale * epsilon[p], clear_center)
            out[p] = np.rint(seen * fine) * coarse
