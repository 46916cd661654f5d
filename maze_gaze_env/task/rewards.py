"""The paper's objectives, and the ways to pay a reward."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from maze_gaze_env.mazes import MazeSet
from maze_gaze_env.support.arrays import any_of
from maze_gaze_env.task.field import CELLS_PER_STEP, EXIT_RADIUS, PIXELS_PER_CELL, Field

PATH_RADIUS = 1.5  # a gaze this many pixels from a cell of the path is on the path. The next corridor is 2 away
EXIT_SHARE = 0.1  # of the return under `progress`, which is paid for staying on the exit


class Objective(NamedTuple):
    """The weights of two squared errors: the gaze's from the exit, and the guessed ball's from the true."""

    gaze: float
    ball: float


OBJECTIVES = {"exit": Objective(1, 0), "sim": Objective(0, 1), "hybrid": Objective(1, 10)}


class Terms(NamedTuple):
    """The settings that a reward depends on."""

    field: Field
    objective: Objective
    saccades: int
    ball_speed: float


class Episodes(Protocol):
    """What a reward may read of n episodes, just after a saccade."""

    mazes: MazeSet
    steps: np.ndarray  # (n,) saccades made so far
    over: np.ndarray  # (n,) whether that was the last
    squared_miss: np.ndarray  # (n,) from the gaze to the exit, in pixels²

    @property
    def gaze(self) -> np.ndarray: ...

    @property
    def ball(self) -> np.ndarray: ...


class Reward:
    """One way to pay n episodes."""

    def __init__(self, n: int, terms: Terms) -> None:
        self.terms = terms

    def reset(self, rows: np.ndarray | slice) -> None:
        """These episodes begin."""

    def pay(self, episodes: Episodes, actions: np.ndarray) -> np.ndarray:
        """(n,) rewards, just after the saccade that `actions` made."""
        raise NotImplementedError


class Dense(Reward):
    """The paper's loss, negated, with errors in widths of the field. Three such rewards locate the exit."""

    def __init__(self, n: int, terms: Terms) -> None:
        super().__init__(n, terms)
        field_width = 2 * terms.field.radius
        scale = -(field_width**-2)
        self.gaze_weight = np.array(terms.objective.gaze * scale)  # NumPy multiplies sooner by an array than a float
        self.ball_weight = terms.objective.ball * scale

    def pay(self, episodes: Episodes, actions: np.ndarray) -> np.ndarray:
        reward = self.gaze_weight * episodes.squared_miss
        if self.ball_weight:
            guess = self.terms.field.to_pixels(actions[:, 2:].clip(-1, 1))
            reward += self.ball_weight * np.square(guess - episodes.ball).sum(1)
        return reward


class Delayed(Dense):
    """The same return, paid on the last step, when it can no longer guide the gaze."""

    def __init__(self, n: int, terms: Terms) -> None:
        super().__init__(n, terms)
        self.owed = np.zeros(n)

    def reset(self, rows: np.ndarray | slice) -> None:
        self.owed[rows] = 0

    def pay(self, episodes: Episodes, actions: np.ndarray) -> np.ndarray:
        self.owed = self.owed + Dense.pay(self, episodes, actions)
        if not any_of(episodes.over):
            return np.zeros(len(self.owed))
        return np.where(episodes.over, self.owed, 0.0)


class Sparse(Reward):
    """1 if the last gaze is on the exit."""

    def pay(self, episodes: Episodes, actions: np.ndarray) -> np.ndarray:
        on_exit = episodes.squared_miss <= EXIT_RADIUS**2
        return np.where(episodes.over & on_exit, 1.0, 0.0)


class Progress(Reward):
    """Pays for the path a stretch at a time, and then for each step on the exit. All of it makes 1.

    Only a gaze a few cells beyond the furthest cell earned gains anything, so nothing is won by a lucky jump.
    """

    def __init__(self, n: int, terms: Terms) -> None:
        super().__init__(n, terms)
        self.furthest = np.zeros(n, int)
        self.exit_wage = np.zeros(n)  # for a step on the exit, once that has been earned

    def reset(self, rows: np.ndarray | slice) -> None:
        self.furthest[rows] = 0
        self.exit_wage[rows] = 0

    def pay(self, episodes: Episodes, actions: np.ndarray) -> np.ndarray:
        gained = self._cells_gained(episodes)
        self.furthest += gained
        last_cell = episodes.mazes.lengths - 1

        arrived = (gained > 0) & (self.furthest == last_cell)
        steps_to_pay = self.terms.saccades - episodes.steps + 1
        self.exit_wage[arrived] = EXIT_SHARE / steps_to_pay[arrived]

        on_exit = episodes.squared_miss <= EXIT_RADIUS**2
        for_path = (1 - EXIT_SHARE) * gained / last_cell
        for_exit = np.where(on_exit, self.exit_wage, 0.0)
        return for_path + for_exit

    def _cells_gained(self, episodes: Episodes) -> np.ndarray:
        distances = np.linalg.norm(episodes.mazes.paths - episodes.gaze[:, None], axis=2)
        on_path = distances.min(1) <= PATH_RADIUS
        ahead = distances.argmin(1) - self.furthest
        ball_stride = math.ceil(self.terms.ball_speed / PIXELS_PER_CELL)
        reach = max(ball_stride, CELLS_PER_STEP) + 1
        return np.where(on_path & (ahead > 0) & (ahead <= reach), ahead, 0)


REWARDS: dict[str, type[Reward]] = {"delayed": Delayed, "dense": Dense, "sparse": Sparse, "progress": Progress}
