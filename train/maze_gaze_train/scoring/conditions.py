"""The task and the sampling of one benchmark."""

from dataclasses import dataclass
from typing import Any

from maze_gaze_env.mazes.lattice import PAPER_SIZE
from maze_gaze_env.mazes.walking import TURN_PROBABILITY
from maze_gaze_env.task.field import BALL_SPEED


@dataclass(frozen=True)
class Conditions:
    fovea: str | dict[str, Any]  # as `Fovea.to_json` gives it
    seed: int
    runs: int
    saccades: int
    resamples: int
    ball_speed: float = BALL_SPEED
    turn_cost: float = 0.0
    motor_noise: float = 0.0
    size: int = PAPER_SIZE
    layers: int | None = None  # these three are at their defaults if the mazes were given
    turn_probability: float = TURN_PROBABILITY
    alleys: int = 0
    env: str | None = None
