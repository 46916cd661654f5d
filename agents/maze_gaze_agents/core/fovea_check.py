"""Whether an observation can have come through the fovea that an agent was made for."""

import numpy as np

from maze_gaze_env import Field, Fovea
from maze_gaze_env.support.arrays import Observation
from maze_gaze_env.task.fovea import see

_EPISODES = 8  # enough to tell
_FEWEST_PIXELS = 200
# Under the right fovea, the misfit is between about half the noise's variance and all of it, in any maze.
_LEAST_MISFIT = 0.25
_MOST_MISFIT = 2.0
_ROUNDING = 1e-6  # a variance


def could_have_shown(fovea: Fovea, obs: Observation) -> bool:
    """A pixel is a wall's 0 or a passage's acuity, plus noise. Compare its distance from the nearer with that noise.

    This tells the presets apart. It misses a difference in τ alone where the noise is heavy.
    """
    seen = np.asarray(obs["image"][:_EPISODES])
    if seen.size < _FEWEST_PIXELS:
        return True
    field = Field.of(seen)
    pixels = np.arange(field.side)
    gaze = field.to_pixels(np.asarray(obs["gaze"][:_EPISODES]))
    m = np.exp(fovea.log_mask(gaze, pixels, pixels))
    misfit = np.minimum(seen**2, (seen - m) ** 2).mean()
    variance = np.mean(see(0, m, fovea.noise, fovea.clear_center) ** 2)
    return bool(_LEAST_MISFIT * variance - _ROUNDING <= misfit <= _MOST_MISFIT * variance + _ROUNDING)
