"""The task's dynamics, for a batch of episodes. Every environment is a thin face on this."""

import math
from collections.abc import Mapping, Sequence, Sized
from typing import Any, cast

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from maze_gaze_env.mazes import Maze, MazeSet
from maze_gaze_env.support.arrays import Observation
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice, check_integer
from maze_gaze_env.task import kernels, noise
from maze_gaze_env.task.field import Field, ball_track
from maze_gaze_env.task.rewards import REWARDS
from maze_gaze_env.task.settings import Settings

MAX_BATCH_PIXELS = 500_000_000


class Dynamics:
    """n episodes. Each has a random generator of its own, so it runs alike in a batch of any size.

    All chance is drawn in `reset`: a maze, and the key of the episode's noise. `report` only reads.
    """

    mazes: MazeSet
    track: np.ndarray  # (n, budget + 1, 2): the ball before the first step and after each
    exits: np.ndarray

    def __init__(self, n: int, settings: Settings) -> None:
        self.settings, self.source, self.field = settings, settings.source, Field(settings.size)
        check_integer("num_envs", n, 1, MAX_BATCH_PIXELS // (self.field.side**2 + 4 * settings.saccades))
        self.n, self.rows = n, np.arange(n)
        self.rngs: list[np.random.Generator] = []
        self.scanpath = np.zeros((n, settings.saccades + 1, 2), np.float32)
        self.steps, self.over = np.zeros(n, np.intp), np.zeros(n, bool)
        self.squared_miss = np.zeros(n)
        self.reward = REWARDS[settings.reward](n)
        self._keys = np.zeros(n, np.uint64)
        self._quantum = noise.quantum(settings.fovea.noise)
        self._pixels = np.indices((self.field.side,) * 2, np.float32).reshape(2, -1)
        self._started = False

    def make_spaces(self) -> tuple[spaces.Space, spaces.Space]:
        """One episode's observation space and action space."""
        bound, side = noise.bound(self.settings.fovea.noise), self.field.side
        boxes: dict[str, spaces.Space] = {
            "image": spaces.Box(-bound, 1 + bound, (1, side, side)),
            "gaze": spaces.Box(-1, 1, (2,)),
            "entrance": spaces.Box(-1, 1, (2,)),
            "time": spaces.Box(0, 1, (1,)),
        }
        return spaces.Dict(boxes), spaces.Box(-1, 1, (self.settings.action_size,))

    def reset(self, rows: np.ndarray, options: Mapping[str, Any] | None = None) -> None:
        """Begin the episodes in `rows`. Options give a `maze` or first `gaze` for all n, or one or None for each."""
        everyone = len(rows) == self.n
        if not (self._started or everyone):
            raise ResetNeeded("the first reset must start every episode: leave out reset_mask")
        options = options or {}
        for name in options:
            check_choice("reset option", name, ["maze", "gaze"])
        gazes = self._given_gazes(options.get("gaze"))
        new = self._mazes_for(rows, options.get("maze"))

        self.mazes = new if everyone else self.mazes.replace(rows, new)
        self.track = ball_track(self.mazes.paths, self.settings.saccades, self.settings.ball_speed)
        self.exits = self.mazes.paths[:, -1].astype(np.float32)
        where = slice(None) if everyone else rows
        self.scanpath[where, 0] = new.paths[:, 0]
        for row in gazes.keys() & rows.tolist():
            self.scanpath[row, 0] = gazes[row]
        self.steps[where] = 0
        self.over[where] = False
        self.reward.reset(where)
        self._keys[where] = [int(self.rngs[i].random() * 2**53) for i in rows.tolist()]
        self._started = True

    def move(self, actions: np.ndarray, skip_ended: bool = False) -> np.ndarray:
        """Make a saccade in each episode, and return the rewards."""
        self.require_started()
        settings = self.settings
        state = self.scanpath, self.steps, self.over, self.exits, self.squared_miss, self._keys
        motor = self.field.center, self.field.radius, bool(settings.relative_actions), float(settings.motor_noise)
        outcome = kernels.saccade(actions, *state, *motor, skip_ended)
        if outcome == kernels.NOT_FINITE:
            raise UserError("an action must be finite, but this one holds NaN or infinity")
        if outcome == kernels.ENDED:
            raise ResetNeeded("the episode is over: call reset() before the next step")
        return self.reward.pay(self, actions)

    def report(self) -> tuple[Observation, dict[str, np.ndarray]]:
        """Observations and infos, in fresh arrays."""
        n, field, fovea = self.n, self.field, self.settings.fovea
        observed, time = np.empty((2, n, 2), np.float32), np.empty((n, 1), np.float32)
        hidden, on_exit = np.empty((3, n, 2), np.float32), np.empty(n, bool)
        kernels.locate(
            *(self.scanpath, self.track, self.exits, self.steps, field.center, field.radius),
            *(observed, time, hidden, on_exit),
        )
        gaze, seen = hidden[0], np.empty((n, 1, field.side, field.side), np.float32)
        kernels.log_mask(gaze, self._pixels, fovea.tau or math.inf, seen)
        np.exp(seen, seen)  # NumPy's exp is vectorised, and numba's is not
        kernels.see(self.mazes.images, self._keys, self.steps, fovea.noise, self._quantum, fovea.clear_center, seen)
        observation = {"image": seen, "gaze": observed[0], "entrance": observed[1], "time": time}
        return observation, {"gaze": gaze, "ball": hidden[1], "exit": hidden[2], "is_success": on_exit}

    @property
    def gaze(self) -> np.ndarray:
        return self.scanpath[self.rows, self.steps]

    @property
    def ball(self) -> np.ndarray:
        return self.track[self.rows, self.steps]

    def require_started(self) -> None:
        if not self._started:
            raise ResetNeeded("no episode has begun: call reset() first")

    def _new_mazes(self, rows: np.ndarray) -> MazeSet:
        rngs = [self.rngs[i] for i in rows.tolist()]
        if isinstance(self.source, MazeSet):
            return self.source[np.array([rng.integers(len(self.source)) for rng in rngs])]
        return self.source.sample_each(rngs)

    def _mazes_for(self, rows: np.ndarray, given: Maze | Sequence[Maze | None] | None) -> MazeSet:
        if given is None:
            return self._new_mazes(rows)
        if isinstance(given, Maze):
            return self._checked([given])[np.zeros(len(rows), int)]
        if not isinstance(given, Sized):
            raise UserError(f"the option maze takes a Maze, or one for each environment, not {given!r}")
        if len(given) != self.n:
            raise UserError(f"got {len(given)} mazes for {self.n} environments")
        if isinstance(given, MazeSet):
            return self._checked(given)[rows]
        mazes = [given[row] for row in rows.tolist()]
        for i, maze in enumerate(mazes):
            if maze is None:
                mazes[i] = self._new_mazes(rows[i : i + 1])[0]
        return self._checked(cast(list[Maze], mazes))

    def _checked(self, given: Sequence[Maze]) -> MazeSet:
        mazes = MazeSet.of(given)
        if mazes.size != self.field.size:
            raise UserError(
                f"the maze has {mazes.size} cells a side and the environment {self.field.size}: "
                f"make the environment with size={mazes.size}, or with mazes=[...]"
            )
        return mazes

    def _given_gazes(self, given: Any) -> dict[int, np.ndarray]:
        """The first gaze of each episode that has been given one."""
        if given is None:
            return {}
        rows = list(range(self.n))
        if isinstance(given, list | tuple) and len(given) == self.n and any(np.ndim(gaze) for gaze in given):
            rows = [row for row in rows if given[row] is not None]
            given = [given[row] for row in rows]
        gazes = np.asarray(given, np.float32)
        if gazes.shape not in [(2,), (len(rows), 2)] or not np.isfinite(gazes).all():
            raise UserError(f"the first gaze must be a finite (x, y) in pixels, not {gazes.tolist()}")
        gazes = np.broadcast_to(self.field.clip(gazes), (len(rows), 2))
        return dict(zip(rows, gazes, strict=True))


def as_actions(actions: ArrayLike, space: spaces.Space) -> np.ndarray:
    """`actions` as an array of the shape of `space`."""
    actions = np.array(actions, float, order="C")
    if actions.shape != space.shape:
        raise UserError(f"an action must have shape {space.shape}, not {actions.shape}")
    return actions
