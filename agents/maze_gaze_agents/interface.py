"""What an agent is. Only `reset` and `act` are needed: each other protocol is a part that it may also have.

An agent takes its gaze from the observation, not from its last action, and accepts episodes of any length, so that
a person's fixations can be replayed through it. Maps are (n, 57, 57) at the default size, indexed [y, x], on the
pixels of `Field.grid`.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

import numpy as np

from maze_gaze_env import MazeSet
from maze_gaze_env.support.arrays import Observation
from maze_gaze_env.task.fovea import FoveaLike


class AgentLike(Protocol):
    def reset(self, n: int, seed: int | None = None) -> None:
        """n episodes begin."""

    def act(self, obs: Observation) -> np.ndarray:
        """(n, 2) actions for a batched observation."""


class TakesDurations(Protocol):
    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        """`duration` is the (n,) seconds that the current fixation lasts, if the benchmark's people have any."""


class Privileged(Protocol):
    """It is told the mazes. Every table marks such an agent."""

    privileged: bool

    def reset(self, n: int, seed: int | None = None, mazes: MazeSet | None = None) -> None: ...


class SimulatesBall(Protocol):
    ball: np.ndarray | None
    """After `act`, (n, 2) pixels."""


class IsToldTheBall(Protocol):
    def expect_ball(self, ball_speed: float, turn_cost: float) -> None:
        """Before `reset`: how the ball will move."""


class PredictsFixations(Protocol):
    def priority(self) -> np.ndarray:
        """After `act`, maps of log-weights for the next fixation."""


class PredictsDurations(Protocol):
    def duration_priority(self, obs: Observation) -> np.ndarray:
        """Before `act` on the same `obs`: (n, 48) log-weights, on `DURATIONS`, for how long this fixation lasts."""


class StopsByItself(Protocol):
    def stop_chance(self) -> np.ndarray:
        """After `act`, the (n,) probabilities that this fixation is the trial's last."""


class ShowsMaps(Protocol):
    def maps(self) -> Mapping[str, np.ndarray]:
        """After `act`, named maps for `maze-gaze watch` to show."""


class MadeForFovea(Protocol):
    fovea: FoveaLike


class FittedToPeople(Protocol):
    fitted_on: Collection[str]
    """`Maze.digest` of each maze on which it was fitted. It is never ranked on those."""
    fitted_parameters: int
    """How many numbers were fitted."""


class KnowsSubjects(Protocol):
    """It has parameters for each subject. Every table marks such an agent."""

    subjects: Mapping[str, Collection[str]]
    """Their names, each with any `MazeTrial.digest`s of her trials. Those tell her from a namesake in other data."""

    def expect_subjects(self, subjects: Sequence[str | None]) -> None:
        """Before `reset`: whose trial each episode is, or None for nobody's that it knows."""
