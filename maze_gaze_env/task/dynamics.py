"""The task's dynamics, for a batch of episodes. Every environment is a thin face on this."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from maze_gaze_env.mazes import MazeSet
from maze_gaze_env.support.arrays import Observation, any_of, as_array
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.threads import by_rows
from maze_gaze_env.support.validation import check_integer
from maze_gaze_env.task import kernels, noise
from maze_gaze_env.task.field import Field
from maze_gaze_env.task.rewards import REWARDS
from maze_gaze_env.task.settings import Settings
from maze_gaze_env.task.starts import Starter

MAX_BATCH_PIXELS = 500_000_000
_NUMBERS_PER_STEP = 4  # the gaze's (x, y) and the ball's, which count as pixels towards that limit
_PIXELS_WORTH_A_THREAD = 100_000
_KEY_BITS = 53  # as many as one random float has


class Dynamics:
    """n episodes. Each has a random generator of its own, so it runs alike in a batch of any size.

    All chance is drawn in `reset`: a maze, and the key of the episode's noise. `report` only reads.
    Positions are in pixels, and the budget is the number of saccades in an episode.
    """

    mazes: MazeSet
    track: np.ndarray  # (n, budget + 1, 2): the ball before the first step and after each
    exits: np.ndarray  # (n, 2)

    def __init__(self, n: int, settings: Settings) -> None:
        self.settings = settings
        self.field = Field(settings.size)
        self._center = self.field.center  # read on every step
        self._radius = self.field.radius
        self._starter = Starter(n, settings)
        episode_pixels = self.field.side**2 + _NUMBERS_PER_STEP * settings.saccades
        check_integer("num_envs", n, 1, MAX_BATCH_PIXELS // episode_pixels)

        self.n = n
        self.budget = settings.saccades
        self.rows = np.arange(n)
        self.rngs: list[np.random.Generator] = []
        self.scanpath = np.zeros((n, settings.saccades + 1, 2), np.float32)  # the gaze, laid out as `track` is
        self.steps = np.zeros(n, np.intp)  # saccades made so far
        self.over = np.zeros(n, bool)
        self.squared_miss = np.zeros(n)  # from the gaze to the exit, after the latest saccade
        self._started = False

        self._ball = settings.ball
        self.reward = REWARDS[settings.reward](settings.terms, np, np.zeros(n))

        self.noise_keys = np.zeros(n, np.uint64)
        fovea = settings.fovea
        pixel_positions = self.field.pixel_positions
        self._optics = (pixel_positions, fovea.reach, fovea.noise, noise.quantum(fovea.noise), fovea.clear_center)
        self._seen_shape = (n, 1, self.field.side, self.field.side)
        self._worth_a_thread = 1 + _PIXELS_WORTH_A_THREAD // self.field.side**2  # episodes

    def make_spaces(self) -> tuple[spaces.Space, spaces.Space]:
        """One episode's observation space and action space."""
        overshoot = noise.bound(self.settings.fovea.noise)
        side = self.field.side
        boxes: dict[str, spaces.Space] = {
            "image": spaces.Box(-overshoot, 1 + overshoot, (1, side, side)),
            "gaze": spaces.Box(-1, 1, (2,)),
            "entrance": spaces.Box(-1, 1, (2,)),
            "time": spaces.Box(0, 1, (1,)),
        }
        return spaces.Dict(boxes), spaces.Box(-1, 1, (self.settings.action_size,))

    def reset(self, rows: np.ndarray, options: Mapping[str, Any] | None = None) -> None:
        """Begin the episodes in `rows`. Options give a `maze` or first `gaze` for all n, or one or None for each."""
        whole_batch = len(rows) == self.n
        if not self._started and not whole_batch:
            raise ResetNeeded("the first reset must start every episode: leave out reset_mask")
        start = self._starter.choose(rows, self.rngs, options)

        starting: slice | np.ndarray
        if whole_batch:
            starting = slice(None)  # quicker to index with than the rows
            self.mazes = start.mazes
        else:
            starting = rows
            self.mazes = self.mazes.replace(rows, start.mazes)
        self.track = self._ball.track(self.mazes.paths, self.budget)
        self.exits = self.mazes.paths[:, -1].astype(np.float32)

        entrances = start.mazes.paths[:, 0]
        self.scanpath[starting, 0] = entrances
        if start.gazes:
            for row in start.gazes.keys() & rows.tolist():
                self.scanpath[row, 0] = start.gazes[row]

        self.steps[starting] = 0
        self.over[starting] = False
        self.reward.reset(starting)
        key_range = 2**_KEY_BITS
        self.noise_keys[starting] = [int(self.rngs[row].random() * key_range) for row in rows.tolist()]
        self._started = True

    def move(self, actions: np.ndarray, skip_ended: bool = False) -> np.ndarray:
        """Make a saccade in each episode, and return the rewards."""
        self.require_started()
        outcome = kernels.saccade(
            actions,
            self.scanpath,
            self.steps,
            self.over,
            self.exits,
            self.squared_miss,
            self.noise_keys,
            self._center,
            self._radius,
            self.settings.relative_actions,
            self.settings.motor_noise,
            skip_ended,
        )
        if outcome == kernels.NOT_FINITE:
            raise UserError("an action must be finite, but this one holds NaN or infinity")
        if outcome == kernels.ENDED:
            raise episode_is_over()
        return self.reward.pay(self, actions)

    def report(self) -> tuple[Observation, dict[str, np.ndarray]]:
        """Observations and infos, in fresh arrays."""
        positions = (self.n, 2)
        observed_gaze = np.empty(positions, np.float32)
        observed_entrance = np.empty(positions, np.float32)
        time = np.empty((self.n, 1), np.float32)
        gaze = np.empty(positions, np.float32)
        ball = np.empty(positions, np.float32)
        on_exit = np.empty(self.n, bool)
        kernels.locate(
            self.scanpath,
            self.track,
            self.exits,
            self.steps,
            self._center,
            self._radius,
            observed_gaze,
            observed_entrance,
            time,
            gaze,
            ball,
            on_exit,
        )
        observations = {"image": self._seen(gaze), "gaze": observed_gaze, "entrance": observed_entrance, "time": time}
        infos = {"gaze": gaze, "ball": ball, "exit": self.exits.copy(), "is_success": on_exit}
        return observations, infos

    def _seen(self, gaze: np.ndarray) -> np.ndarray:
        """(n, 1, side, side)"""
        seen = np.empty(self._seen_shape, np.float32)
        batches = (self.mazes.images, gaze, self.noise_keys, self.steps, seen)
        by_rows(kernels.see, batches, self._optics, self._worth_a_thread)
        return seen

    @property
    def gaze(self) -> np.ndarray:
        """(n, 2), now."""
        return self.scanpath[self.rows, self.steps]

    @property
    def ball(self) -> np.ndarray:
        """(n, 2), now."""
        return self.track[self.rows, self.steps]

    @property
    def paths(self) -> np.ndarray:
        return self.mazes.paths

    @property
    def lengths(self) -> np.ndarray:
        return self.mazes.lengths

    def on_last_step(self, values: np.ndarray) -> np.ndarray:
        if not any_of(self.over):
            return np.zeros(self.n)
        return np.where(self.over, values, 0.0)

    def require_started(self) -> None:
        if not self._started:
            raise ResetNeeded("no episode has begun: call reset() first")


def as_actions(actions: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    actions = as_array("an action", actions, float)
    if actions.shape != shape:
        raise wrong_shape(actions.shape, shape)
    return actions


def wrong_shape(found: tuple[int, ...], needed: tuple[int, ...]) -> UserError:
    return UserError(f"an action must have shape {needed}, not {found}")


def episode_is_over() -> ResetNeeded:
    return ResetNeeded("the episode is over: call reset() before the next step")
