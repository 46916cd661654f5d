"""The control for choosing where to look."""

import math

import numpy as np

from maze_gaze_agents.core.agent import Observation, is_last_step
from maze_gaze_agents.observers.ideal_observer import IdealObserver


class FixedScan(IdealObserver):
    """It weighs evidence as the ideal observer does, but all its saccades before the last follow a grid."""

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field = self.field_of(obs)
        step = self.belief.glimpses
        if is_last_step(obs, step).all():
            answer = super().act(obs)
            self.ball = None
            return answer
        self.belief.observe(obs)

        budget = field.saccades  # until time has passed, and shown it
        if step > 0:
            budget = round(step / obs["time"][0, 0])
        across = min(max(math.isqrt(budget - 1), 1), field.size)
        column, row = divmod(step % across**2, across)
        gaze = (np.array([column, row]) + 0.5) * field.side / across - 0.5
        return np.tile(field.to_action(gaze).astype(np.float32), (len(obs["gaze"]), 1))
