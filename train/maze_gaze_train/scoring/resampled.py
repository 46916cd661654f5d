"""The authors' kind of baseline: people's saccades, strung together at random until they end near the exit."""

from collections.abc import Sequence

import numpy as np

from maze_gaze_env import Maze
from maze_gaze_env.datasets import Humans
from maze_gaze_env.field import EXIT_RADIUS
from maze_gaze_env.scanpaths.cleaning import clean

_CANDIDATES = 20_000


def resampled_saccades(humans: Humans, mazes: Sequence[Maze], runs: int, seed: int) -> list[list[np.ndarray]]:
    """Scanpaths [maze][run] with people's saccade counts, amplitudes and directions. They know the exit."""
    rng = np.random.default_rng([seed, 11])
    saccades = [np.diff(showing.trial.xy, axis=0) for showing in humans.showings]
    counts = rng.choice([len(own) for own in saccades], _CANDIDATES)
    walks = np.cumsum(rng.choice(np.concatenate(saccades), counts.sum()), axis=0)
    walks, ends = np.vstack([(0, 0), walks]), counts.cumsum()
    displacement, results = walks[ends] - walks[ends - counts], []
    for maze in mazes:
        miss = np.linalg.norm(maze.entrance + displacement - maze.exit, axis=1)
        # Any candidate that ends on the exit, or failing that the nearest.
        chosen = np.argpartition(np.where(miss <= EXIT_RADIUS, rng.random(len(miss)), 1 + miss), runs)[:runs]
        strings = [walks[ends[i] - counts[i] : ends[i] + 1] for i in chosen]
        results.append([clean(maze.entrance + walk - walk[0], maze.exit) for walk in strings])
    return results
