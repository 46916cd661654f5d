"""Agents that mark the floor, and one that is told the answer."""

import numpy as np

from maze_gaze_agents.core.agent import Agent, Observation
from maze_gaze_env import MazeSet
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.ball import Ball


class Random(Agent):
    """Looks anywhere in the field, uniformly."""

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        width = len(self.field_of(obs).grid)
        self._maps_shape = (len(obs["gaze"]), width, width)
        return self.rng.uniform(-1, 1, obs["gaze"].shape).astype(np.float32)

    def priority(self) -> np.ndarray:
        return np.zeros(self._maps_shape, np.float32)


class Center(Agent):
    """Stares at the middle of the maze."""

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        return np.zeros_like(obs["gaze"])


class PathFollower(Agent):
    """Looks at the true ball."""

    privileged = True
    _true_ball = Ball()

    def expect_ball(self, ball_speed: float, turn_cost: float) -> None:
        self._true_ball = Ball(ball_speed, turn_cost)

    def reset(self, n: int, seed: int | None = None, mazes: MazeSet | None = None) -> None:
        if mazes is None:
            raise UserError("path-follower is privileged: call reset(n, mazes=...)")
        super().reset(n, seed)
        self._mazes = MazeSet.of(mazes)
        self._steps = 0

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field = self.field_of(obs)
        self._steps += 1
        self.ball = self._true_ball.after(self._mazes.paths, np.array([self._steps]))[:, 0]
        return field.to_action(self.ball)
