"""Everything about the task that `gym.make` can change."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from maze_gaze_env.mazes import Maze, MazeGenerator, MazeSet
from maze_gaze_env.mazes.walks import TURN_PROBABILITY
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice, check_integer, check_number
from maze_gaze_env.task.field import BALL_SPEED, Field
from maze_gaze_env.task.fovea import FOVEAS, Fovea, FoveaLike, as_fovea
from maze_gaze_env.task.rewards import OBJECTIVES, REWARDS


class UnknownSetting(UserError, TypeError):
    """Worded as Python words it, since TorchRL tries settings of its own and drops those refused so."""


@dataclass(frozen=True)
class Settings:
    """The keyword arguments of `MazeGaze-v0`. docs/environment.md explains each."""

    fovea: Fovea = FOVEAS["paper"]
    max_saccades: int | None = None
    objective: str = "exit"
    reward: str = "delayed"
    ball_speed: float = BALL_SPEED
    motor_noise: float = 0.0
    relative_actions: bool = False
    size: int = 20
    layers: int | None = None
    turn_probability: float = TURN_PROBABILITY
    mazes: MazeSet | None = None

    def __post_init__(self) -> None:
        if self.max_saccades is not None:
            check_integer("max_saccades", self.max_saccades, 1, 10_000)
        check_choice("objective", self.objective, OBJECTIVES)
        check_choice("reward", self.reward, REWARDS)
        check_number("ball_speed", self.ball_speed, 0, 100_000)
        check_number("motor_noise", self.motor_noise, 0, 10)
        if self.relative_actions not in (True, False):
            raise UserError(f"relative_actions must be True or False, not {self.relative_actions!r}")
        if self.mazes is None:
            return
        if self.mazes.size != self.size:
            raise UserError(f"size is {self.size}, but the mazes given have {self.mazes.size} cells a side")
        if self.layers is not None or self.turn_probability != TURN_PROBABILITY:
            raise UserError("layers and turn_probability shape generated mazes: leave them out, or leave out mazes")

    @classmethod
    def parse(cls, fovea: FoveaLike = "paper", mazes: Sequence[Maze] | None = None, **rest: Any) -> "Settings":
        known = [field.name for field in fields(cls)]
        for name in rest:
            if name not in known:
                raise UnknownSetting(
                    f"unknown setting: got an unexpected keyword argument {name!r}. Choose from {', '.join(known)}"
                )
        if mazes is not None:
            rest["mazes"] = MazeSet.of(mazes)
            rest.setdefault("size", rest["mazes"].size)
        return cls(as_fovea(fovea), **rest)

    @property
    def saccades(self) -> int:
        """The steps in an episode."""
        if self.max_saccades is None:
            return Field(self.size).saccades
        return self.max_saccades

    @property
    def source(self) -> MazeSet | MazeGenerator:
        """Where episodes get their mazes."""
        return self.mazes or MazeGenerator(self.size, self.layers, self.turn_probability)

    @property
    def action_size(self) -> int:
        """The gaze, and a guess at the ball if the objective scores one."""
        return 4 if OBJECTIVES[self.objective].ball else 2
