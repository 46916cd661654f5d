"""The paper's objectives, and the ways to pay a reward, written once for NumPy and torch."""

import math
from types import ModuleType
from typing import NamedTuple, Protocol

from maze_gaze_env.support.arrays import Array
from maze_gaze_env.task.ball import Ball
from maze_gaze_env.task.field import CELLS_PER_STEP, EXIT_RADIUS, Field

PATH_RADIUS = 1.5  # a gaze this many pixels from a cell of the path is on the path. The next corridor is 2 away
EXIT_SHARE = 0.1  # of the return under `progress`, which is paid for staying on the exit


class Objective(NamedTuple):
    """The weights of two squared errors: the gaze's from the exit, and the guessed ball's from the true."""

    gaze: float
    ball: float


BETA = 10.0  # the paper's ratio of the two
OBJECTIVES = {"exit": Objective(1, 0), "sim": Objective(0, 1), "hybrid": Objective(1, BETA)}


class Terms(NamedTuple):
    """The settings that a reward depends on."""

    field: Field
    objective: Objective
    saccades: int
    ball: Ball
    exit_share: float


class Episodes(Protocol):
    """What a reward may read of n episodes, just after a saccade."""

    steps: Array  # (n,) saccades made so far
    squared_miss: Array  # (n,) from the gaze to the exit, in pixels²

    @property
    def gaze(self) -> Array: ...

    @property
    def ball(self) -> Array: ...

    @property
    def paths(self) -> Array: ...

    @property
    def lengths(self) -> Array: ...

    def on_last_step(self, values: Array) -> Array:
        """(n,) `values` where that saccade was the last, and 0 elsewhere."""


class Reward:
    """One way to pay n episodes. `xp` is NumPy or torch, and `zeros` is (n,) of its arrays."""

    def __init__(self, terms: Terms, xp: ModuleType, zeros: Array) -> None:
        self.terms = terms
        self.where = xp.where  # functions can be pickled, and a module cannot
        self.amin = xp.amin

    def reset(self, rows: Array) -> None:
        """These episodes begin."""

    def pay(self, episodes: Episodes, actions: Array) -> Array:
        """(n,) rewards, just after the saccade that `actions` made."""
        raise NotImplementedError


class Dense(Reward):
    """The paper's loss, negated, with errors in widths of the field. Three such rewards locate the exit."""

    def __init__(self, terms: Terms, xp: ModuleType, zeros: Array) -> None:
        super().__init__(terms, xp, zeros)
        field_width = 2 * terms.field.radius
        scale = -(field_width**-2)
        self.gaze_weight = zeros + terms.objective.gaze * scale  # NumPy multiplies sooner by an array than a float
        self.ball_weight = terms.objective.ball * scale

    def pay(self, episodes: Episodes, actions: Array) -> Array:
        reward = self.gaze_weight * episodes.squared_miss
        if self.ball_weight:
            guess = self.terms.field.to_pixels(actions[:, 2:].clip(-1, 1))
            reward = reward + self.ball_weight * ((guess - episodes.ball) ** 2).sum(1)
        return reward


class Delayed(Dense):
    """The same return, paid on the last step, when it can no longer guide the gaze."""

    def __init__(self, terms: Terms, xp: ModuleType, zeros: Array) -> None:
        super().__init__(terms, xp, zeros)
        self.owed = xp.zeros_like(zeros)

    def reset(self, rows: Array) -> None:
        self.owed[rows] = 0

    def pay(self, episodes: Episodes, actions: Array) -> Array:
        self.owed = self.owed + Dense.pay(self, episodes, actions)
        return episodes.on_last_step(self.owed)


class Sparse(Reward):
    """1 if the last gaze is on the exit."""

    def pay(self, episodes: Episodes, actions: Array) -> Array:
        on_exit = episodes.squared_miss <= EXIT_RADIUS**2
        return episodes.on_last_step(self.where(on_exit, 1.0, 0.0))


class Progress(Reward):
    """Pays for the path a stretch at a time, and then for each step on the exit. All of it makes 1.

    Only a gaze a few cells beyond the furthest cell earned gains anything, so nothing is won by a lucky jump.
    """

    def __init__(self, terms: Terms, xp: ModuleType, zeros: Array) -> None:
        super().__init__(terms, xp, zeros)
        self.reach = max(math.ceil(terms.ball.stride), CELLS_PER_STEP) + 1  # cells
        self.furthest = xp.zeros_like(zeros)
        self.exit_wage = xp.zeros_like(zeros)  # for a step on the exit, once that has been earned

    def reset(self, rows: Array) -> None:
        self.furthest[rows] = 0
        self.exit_wage[rows] = 0

    def pay(self, episodes: Episodes, actions: Array) -> Array:
        gained = self._cells_gained(episodes)
        self.furthest = self.furthest + gained
        last_cell = episodes.lengths - 1

        arrived = (gained > 0) & (self.furthest == last_cell)
        steps_to_pay = self.terms.saccades - episodes.steps + 1
        self.exit_wage = self.where(arrived, self.terms.exit_share / steps_to_pay, self.exit_wage)

        on_exit = episodes.squared_miss <= EXIT_RADIUS**2
        for_path = (1 - self.terms.exit_share) * gained / last_cell
        for_exit = self.where(on_exit, self.exit_wage, 0.0)
        return for_path + for_exit

    def _cells_gained(self, episodes: Episodes) -> Array:
        squared_distances = ((episodes.paths - episodes.gaze[:, None]) ** 2).sum(2)
        on_path = self.amin(squared_distances, 1) <= PATH_RADIUS**2
        ahead = squared_distances.argmin(1) - self.furthest
        return self.where(on_path & (ahead > 0) & (ahead <= self.reach), ahead, 0.0)


REWARDS: dict[str, type[Reward]] = {"delayed": Delayed, "dense": Dense, "sparse": Sparse, "progress": Progress}
