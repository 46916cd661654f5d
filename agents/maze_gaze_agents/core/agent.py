"""What every agent offers."""

import copy
from collections.abc import Callable, Set
from typing import Any, Self

import numpy as np

from maze_gaze_agents.core.fovea_check import could_have_shown
from maze_gaze_env import Field, Fovea, Maze
from maze_gaze_env.support.arrays import Observation
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.fovea import as_fovea


class Agent:
    """Looks at n mazes at once. Subclassing is optional: any object with `reset` and `act` is an agent.

    An agent takes its gaze from the observation, not from its last action, and accepts episodes of any
    length, so that a person's fixations can be replayed through it. It may also have:

    - `priority()`: after `act`, (n, 57, 57) log-weights [y, x] for the next fixation, on pixels −9 to 47.
    - `maps()`: after `act`, named (n, 57, 57) maps for `maze-gaze watch` to show.
    """

    privileged = False
    """Whether `reset` takes `mazes=`. Every table marks such an agent."""
    fovea: Fovea | None = None
    """The fovea it was trained for, if any."""
    fitted_on: Set[str] = frozenset()
    """`Maze.digest` of each maze on which it was fitted to people. It is never ranked on those."""
    ball: np.ndarray | None = None
    """After `act`, (n, 2) pixels, if it simulates the ball."""
    _episodes: int | None = None
    _takes_any_fovea = False
    _fovea_is_checked = False
    _mazes_now: Callable[[], list[Maze]] | None = None

    def reset(self, n: int, seed: int | None = None) -> None:
        """n episodes begin."""
        self._episodes, self.rng = n, np.random.default_rng(seed)
        self._fovea_is_checked = False

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        """(n, 2) actions for a batched observation. A replay gives each fixation's `duration` in seconds."""
        raise NotImplementedError

    def field_of(self, obs: Observation) -> Field:
        """The field that `obs` shows, after checking that it is a batch of the episodes that have begun."""
        shape = np.shape(obs["image"])
        if len(shape) != 4:
            raise UserError("act() takes a batch, as from gym.make_vec. For one environment, use predict(obs)")
        if shape[0] != self._episodes:
            raise UserError(f"call reset({shape[0]}) before act() on a batch of {shape[0]}")
        if not (self._fovea_is_checked or self._takes_any_fovea):
            self._check_fovea(obs)
        return Field.of(obs["image"])

    def through_any_fovea(self) -> Self:
        """A copy that does not refuse observations from a fovea other than its own."""
        agent = copy.copy(self)
        agent._takes_any_fovea = True
        return agent

    def _check_fovea(self, obs: Observation) -> None:
        if self.fovea is not None and not could_have_shown(as_fovea(self.fovea), obs):
            raise UserError(
                f"this agent is for the {self.fovea} fovea, and these observations come through another. Give the "
                "environment and load_agent the same fovea=, or to mismatch them use agent.through_any_fovea()"
            )
        self._fovea_is_checked = True

    def told_by(self, venv: Any) -> Self:
        """Let a privileged agent's `predict` read the mazes of a Stable-Baselines3 `VecEnv`."""
        worlds = dict.fromkeys(venv.get_attr("dynamics"))
        self._mazes_now = lambda: [maze for world in worlds for maze in world.mazes]
        return self

    def predict(
        self,
        observation: Observation,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, Any]:
        """Stable-Baselines3's interface, for `evaluate_policy`. A batch's episodes must begin together."""
        single = observation["image"].ndim == 3
        obs = {name: value[None] for name, value in observation.items()} if single else observation
        starting = obs["time"][:, 0] == 0
        if starting.all():
            told: dict[str, Any] = {"mazes": self._mazes_now()} if self._mazes_now else {}
            self.reset(len(starting), **told)
        elif starting.any():
            raise UserError("an agent's episodes must all begin at once")
        action = self.act(obs)
        return action[0] if single else action, state


def is_last_step(obs: Observation, steps_taken: int) -> np.ndarray:
    """(n,) whether the coming saccade spends the budget, judging by the time that the earlier ones took."""
    time = obs["time"][:, 0]
    return time + time / max(steps_taken, 1) > 1 - 1e-5
