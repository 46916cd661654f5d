"""The best that can be done without looking."""

from functools import lru_cache

import numpy as np

from maze_gaze_agents.core.agent import Agent, Observation
from maze_gaze_env import Field, generate_mazes
from maze_gaze_env.mazes.generator import MIN_SIZE
from maze_gaze_env.task.field import EXIT_RADIUS

_MAZES = 100_000  # to learn from


class BlindGuess(Agent):
    """Looks where the exits of generated mazes with the same entrance are thickest, and stays there."""

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field = self.field_of(obs)
        generated = Field(max(field.size, MIN_SIZE))
        entrances = generated.to_pixels(obs["entrance"])
        known, guesses = _best_guesses(generated.size)
        nearest = np.linalg.norm(entrances[:, None] - known, axis=2).argmin(1)
        return generated.to_action(guesses[nearest]).astype(np.float32)


@lru_cache(maxsize=4)
def _best_guesses(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each entrance, and the pixel that is on the most exits."""
    rng = np.random.default_rng(0)
    batches = (generate_mazes(1000, rng, size=size, layers=1) for _ in range(_MAZES // 1000))
    ends = np.concatenate([mazes.paths[:, [0, -1]] for mazes in batches])
    entrances, entrance_of = np.unique(ends[:, 0], axis=0, return_inverse=True)
    exits, exit_of = np.unique(ends[:, 1], axis=0, return_inverse=True)
    counts = np.zeros((len(entrances), len(exits)))
    np.add.at(counts, (entrance_of.ravel(), exit_of.ravel()), 1)

    beside = np.mgrid[-1:2, -1:2].reshape(2, -1).T
    candidates = (exits[:, None] + beside).reshape(-1, 2)
    is_on_exit = np.linalg.norm(exits[:, None] - candidates, axis=2) <= EXIT_RADIUS
    return entrances, candidates[(counts @ is_on_exit).argmax(1)]
