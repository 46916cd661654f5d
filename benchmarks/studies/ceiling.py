"""Does choosing where to look matter? `ideal-observer` against the same observer on a fixed scan."""

import itertools

import numpy as np

from maze_gaze_agents.observers.ideal_observer import IdealObserver
from maze_gaze_env import Field, Fovea, generate_mazes
from maze_gaze_env.task.fovea import FOVEAS
from maze_gaze_train.rollout import rollout

# A fovea, cells along a side, and saccades.
SETTINGS = [
    (FOVEAS["released"], 20, 11),
    (FOVEAS["paper"], 20, 11),
    (Fovea(5, 0.22), 20, 11),
    (Fovea(4, 0.22), 20, 11),
    (Fovea(2.5, 0.05), 20, 11),
    (Fovea(2, 0.05), 20, 11),
    (Fovea(2.5, 0.05), 32, 17),
    (FOVEAS["released"], 32, 18),
]


class FixedScan(IdealObserver):
    """All but its last saccade follow a grid."""

    def __init__(self, fovea, saccades):
        super().__init__(fovea)
        self.saccades = saccades

    def act(self, obs, duration=None):
        if self.belief.glimpses == self.saccades - 1:
            return super().act(obs)
        field, across = Field.of(obs["image"]), int(np.sqrt(self.saccades - 1))
        axis = (np.arange(across) + 0.5) * field.side / across - 0.5
        grid = np.array(list(itertools.product(axis, axis)))
        gaze = grid[self.belief.glimpses % len(grid)]
        self.belief.observe(obs)
        return np.tile(field.to_action(gaze), (len(obs["gaze"]), 1))


if __name__ == "__main__":
    for fovea, size, saccades in SETTINGS:
        mazes = generate_mazes(200, seed=2027, size=size)
        own, fixed = (
            rollout(agent, mazes, fovea, saccades=saccades).on_exit[:, -1].mean()
            for agent in (IdealObserver(fovea), FixedScan(fovea, saccades))
        )
        print(f"{fovea}, {size} cells, {saccades} saccades: {own:.3f} by its own gaze, {fixed:.3f} on a fixed scan")
