"""Does choosing where to look matter? `ideal-observer` against the same observer on a fixed scan."""

from maze_gaze_agents.observers.fixed_scan import FixedScan
from maze_gaze_agents.observers.ideal_observer import IdealObserver
from maze_gaze_env import Fovea, generate_mazes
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


if __name__ == "__main__":
    for fovea, size, saccades in SETTINGS:
        mazes = generate_mazes(200, seed=2027, size=size)
        own, fixed = (
            rollout(agent, mazes, fovea, saccades=saccades).on_exit[:, -1].mean()
            for agent in (IdealObserver(fovea), FixedScan(fovea))
        )
        print(f"{fovea}, {size} cells, {saccades} saccades: {own:.3f} by its own gaze, {fixed:.3f} on a fixed scan")
