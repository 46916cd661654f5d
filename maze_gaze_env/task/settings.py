"""Everything about the task that `gym.make` can change."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar

from maze_gaze_env.levels import LEVELS
from maze_gaze_env.mazes import Maze, MazeGenerator, MazeSet
from maze_gaze_env.mazes.generator import Alleys, Layers, Probability
from maze_gaze_env.mazes.lattice import PAPER_SIZE
from maze_gaze_env.mazes.walking import TURN_PROBABILITY
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import Validated, between, check_choice
from maze_gaze_env.task.ball import Ball
from maze_gaze_env.task.field import BALL_SPEED, Field
from maze_gaze_env.task.fovea import FOVEAS, Fovea, FoveaLike, as_fovea
from maze_gaze_env.task.rewards import EXIT_SHARE, OBJECTIVES, REWARDS, Terms

Saccades = Annotated[int, between(1, 10_000)]
BallSpeed = Annotated[float, between(0, 100_000)]
TurnCost = Annotated[float, between(0, 1000)]
MotorNoise = Annotated[float, between(0, 10)]


class UnknownSetting(UserError, TypeError):
    """Worded as Python words it, since TorchRL tries settings of its own and drops those refused so."""


@dataclass(frozen=True)
class Settings(Validated):
    """The keyword arguments of `MazeGaze-v0`. docs/environment.md explains each."""

    STRICT: ClassVar[bool] = False

    fovea: Fovea = FOVEAS["paper"]
    max_saccades: Saccades | None = None
    objective: str = "exit"
    reward: str = "delayed"
    exit_share: Annotated[float, between(0, 1)] = EXIT_SHARE
    ball_speed: BallSpeed = BALL_SPEED
    turn_cost: TurnCost = 0.0
    motor_noise: MotorNoise = 0.0
    relative_actions: bool = False
    size: int = PAPER_SIZE  # the generator has limits that given mazes do not
    layers: Layers | None = None
    turn_probability: Probability = TURN_PROBABILITY
    alleys: Alleys = 0
    mazes: MazeSet | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("objective", self.objective, OBJECTIVES)
        check_choice("reward", self.reward, REWARDS)
        if self.mazes is None:
            return
        if len(self.mazes) == 0:
            raise UserError("mazes is empty: give one or more, or leave it out to generate them")
        if self.mazes.size != self.size:
            raise UserError(f"size is {self.size}, but the mazes given have {self.mazes.size} cells a side")
        if self.layers is not None or self.turn_probability != TURN_PROBABILITY or self.alleys:
            raise UserError("layers, turn_probability and alleys shape generated mazes: leave them out, or mazes")

    @classmethod
    def parse(cls, fovea: FoveaLike = "paper", mazes: Sequence[Maze] | None = None, **rest: Any) -> Settings:
        """From keywords as a user writes them. Given mazes set the size."""
        known = [field.name for field in fields(cls)]
        for name in rest:
            if name not in known:
                raise UnknownSetting(
                    f"unknown setting: got an unexpected keyword argument {name!r}. Choose from {', '.join(known)}"
                )
        if mazes is not None:
            rest["mazes"] = MazeSet.of(mazes)
            rest.setdefault("size", rest["mazes"].size)
            rest = _without_a_levels_generator(rest)
        return cls(as_fovea(fovea), **rest)

    @classmethod
    def of_level(cls, level: str) -> Settings:
        check_choice("level", level, LEVELS)
        return cls.parse(**LEVELS[level])

    def to_json(self) -> dict[str, Any]:
        """Keywords of `gym.make`, for a task whose mazes are generated."""
        return {**vars(self), "fovea": self.fovea.to_json()}

    @property
    def saccades(self) -> int:
        """The steps in an episode."""
        if self.max_saccades is None:
            return Field(self.size).saccades
        return self.max_saccades

    @property
    def ball(self) -> Ball:
        return Ball(self.ball_speed, self.turn_cost)

    @property
    def terms(self) -> Terms:
        return Terms(Field(self.size), OBJECTIVES[self.objective], self.saccades, self.ball, self.exit_share)

    @property
    def source(self) -> MazeSet | MazeGenerator:
        """Where episodes get their mazes."""
        if self.mazes is None:
            return MazeGenerator.of(vars(self))
        return self.mazes

    @property
    def action_size(self) -> int:
        """The gaze, and a guess at the ball if the objective scores one."""
        scores_the_ball = OBJECTIVES[self.objective].ball > 0
        return 4 if scores_the_ball else 2


def _without_a_levels_generator(keywords: dict[str, Any]) -> dict[str, Any]:
    """Given mazes replace a level's own. Gymnasium has already mixed its settings with the user's."""
    for level in LEVELS.values():
        shaping = {name: value for name, value in level.items() if name in ("turn_probability", "alleys")}
        if all(keywords.get(name) == value for name, value in shaping.items()):
            keywords = {name: value for name, value in keywords.items() if name not in shaping}
    return keywords


def fovea_at(level: str, asked: FoveaLike) -> FoveaLike:
    """The level's own fovea. `MazeGaze-v0` has none, and leaves what was asked for, which may be None."""
    own = Settings.of_level(level).fovea
    if "fovea" not in LEVELS[level]:
        return asked
    if asked is not None and as_fovea(asked) != own:
        raise UserError(f"{level} has a fovea of its own: leave out fovea")
    return own
