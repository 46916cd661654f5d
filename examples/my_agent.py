"""From this folder: maze-gaze benchmark --agents my_agent:make_agent sim"""

import numpy as np


class Wanderer:
    """Drifts toward the side opposite the entrance."""

    def reset(self, n, seed=None):
        self.rng = np.random.default_rng(seed)

    def act(self, obs):
        drift = 0.2 * (-obs["entrance"] - obs["gaze"])
        return obs["gaze"] + drift + self.rng.normal(0, 0.15, drift.shape)


def make_agent():
    return Wanderer()
