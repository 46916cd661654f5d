"""The authors' kind of baseline: people's saccades, strung together at random until they end near the exit."""

import numpy as np

from maze_gaze_env import MazeSet
from maze_gaze_env.datasets import Humans
from maze_gaze_env.task.field import EXIT_RADIUS

_CANDIDATES = 20_000


def resampled_saccades(people: Humans, mazes: MazeSet, runs: int, seed: int) -> list[np.ndarray]:
    """`runs` scanpaths for each maze in turn, with people's saccade counts, amplitudes and directions."""
    rng = np.random.default_rng([seed, 11])
    saccades = [np.diff(maze_trial.trial.xy, axis=0) for maze_trial in people.maze_trials]
    counts = rng.choice([len(own) for own in saccades], _CANDIDATES)
    drawn = rng.choice(np.concatenate(saccades), counts.sum())

    walk = np.vstack([(0, 0), drawn.cumsum(0)])  # all the candidates, end to end
    ends = counts.cumsum()
    starts = ends - counts
    displacements = walk[ends] - walk[starts]

    scanpaths = []
    for maze in mazes:
        miss = np.linalg.norm(maze.entrance + displacements - maze.exit, axis=1)
        # Any candidate that ends on the exit, or failing that the nearest.
        rank = np.where(miss <= EXIT_RADIUS, rng.random(len(miss)), 1 + miss)
        for candidate in np.argpartition(rank, runs)[:runs]:
            stretch = walk[starts[candidate] : ends[candidate] + 1]
            scanpaths.append(maze.entrance + stretch - stretch[0])
    return scanpaths
