"""The base class of our own agents, which a user's may also have."""

import copy
from collections.abc import Callable, Mapping, Set
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from maze_gaze_agents.core.fovea_check import could_have_shown
from maze_gaze_agents.interface import Privileged
from maze_gaze_env import Field, Fovea, Maze, MazeSet
from maze_gaze_env.support.arrays import Observation
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.fovea import as_fovea

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


class Agent:
    """Looks at n mazes at once, as `interface.py` describes. It adds checks on observations, and `predict`."""

    privileged = False
    """Whether `reset` takes `mazes=`. Every table marks such an agent."""
    fovea: Fovea | None = None
    """The fovea it was trained for, if any."""
    task: Mapping[str, Any] = MappingProxyType({})
    """Other settings of `gym.make` that it was trained for. The benchmark and `watch` follow them."""
    trained_on: Set[str] = frozenset()
    """`Maze.digest` of each maze on which it learnt the task, if they were a given set. Scores on them are marked."""
    fitted_on: Set[str] = frozenset()
    """`Maze.digest` of each maze on which it was fitted to people. It is never ranked on those."""
    fitted_parameters: int | None = None
    """How many numbers were fitted to them."""
    ball: np.ndarray | None = None
    """After `act`, (n, 2) pixels, if it simulates the ball."""
    _episodes: int | None = None
    _takes_any_fovea = False
    _fovea_is_checked = False
    _mazes_now: Callable[[], list[Maze]] | None = None

    def reset(self, n: int, seed: int | None = None) -> None:
        """n episodes begin."""
        self._episodes = n
        self.rng = np.random.default_rng(seed)
        self._fovea_is_checked = False

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        """(n, 2) actions for a batched observation. `duration` is the fixation's seconds, if they are given."""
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

    def told_by(self, venv: VecEnv) -> Self:
        """Let a privileged agent's `predict` read the mazes of a Stable-Baselines3 `VecEnv`."""
        batches = dict.fromkeys(venv.get_attr("dynamics"))  # a native batch gives the same one for each environment
        self._mazes_now = lambda: [maze for dynamics in batches for maze in dynamics.mazes]
        return self

    def predict(
        self,
        observation: Observation,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, Any]:
        """Stable-Baselines3's interface, for `evaluate_policy`. A batch's episodes must begin together."""
        is_single = observation["image"].ndim == 3
        if is_single:
            batch_of_one = {name: value[None] for name, value in observation.items()}
            actions, _ = self.predict(batch_of_one)
            return actions[0], state

        starting = observation["time"][:, 0] == 0
        if starting.any() and not starting.all():
            raise UserError("an agent's episodes must all begin at once")
        if starting.all():
            self._begin(len(starting))
        return self.act(observation), state

    def _begin(self, n: int) -> None:
        if self._mazes_now is None:
            self.reset(n)
        else:
            cast(Privileged, self).reset(n, mazes=MazeSet.of(self._mazes_now()))


def is_last_step(obs: Observation, steps_taken: int) -> np.ndarray:
    """(n,) whether the coming saccade spends the budget, judging by the time that the earlier ones took."""
    time = obs["time"][:, 0]
    time_of_a_step = time / max(steps_taken, 1)
    return time + time_of_a_step > 1 - 1e-5
