"""A card says what a trained agent is, and how it was made. Each kind is the content of an `agent.json`."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from maze_gaze_env import Fovea
from maze_gaze_env.task.ball import Ball
from maze_gaze_env.task.field import PIXELS_PER_DEGREE
from maze_gaze_env.task.fovea import as_fovea
from maze_gaze_env.task.settings import Settings

Json = dict[str, Any]

_OF_ANY_TRAINING = ("max_saccades", "motor_noise", "layers", "turn_probability", "alleys")


@dataclass(frozen=True)
class Spent:
    iterations: int
    glimpses: int
    minutes: float
    threads: int


@dataclass(frozen=True, kw_only=True)
class Card:
    HAS_WEIGHTS: ClassVar[bool] = True

    fovea: str | Json | None
    """As `Fovea.to_json` gives it. None for an agent that suits any."""
    settings: Json = field(default_factory=dict)
    """Of the trainer."""
    spent: Spent | None = None
    maze_gaze: str = ""
    """The version that trained it."""
    fitted_on: list[str] = field(default_factory=list)
    """`Maze.digest` of each maze on which it was fitted to people."""
    trained_on: list[str] = field(default_factory=list)
    """The same of each maze on which it learnt the task, if they were a given set."""

    @property
    def trained_for(self) -> Fovea | None:
        return None if self.fovea is None else as_fovea(self.fovea)

    @property
    def task(self) -> Json:
        """Those settings of `gym.make`, besides the fovea, that its training depended on."""
        return {}

    def _recorded(self, *names: str) -> Json:
        """A setting that the card lacks was at its default."""
        settings = Settings(**{name: self.settings[name] for name in names if name in self.settings})
        return {name: getattr(settings, name) for name in names}


@dataclass(frozen=True, kw_only=True)
class NetworkCard(Card):
    kind: Literal["network"] = "network"
    network: str
    """One of ours, or a user's class as "my_module:MyNetwork"."""
    arguments: Json = field(default_factory=dict)
    """Of its constructor."""
    objective: str
    scores_the_ball: bool = True
    """False if a user's own objective ignores it."""
    size: int
    started_from: NetworkCard | None = None

    @property
    def simulates_ball(self) -> bool:
        return self.scores_the_ball and self.objective != "exit"

    @property
    def ball(self) -> Ball:
        return Settings(**self._recorded("ball_speed", "turn_cost")).ball

    @property
    def task(self) -> Json:
        if self.simulates_ball:
            return self._recorded(*_OF_ANY_TRAINING, "ball_speed", "turn_cost")
        return self._recorded(*_OF_ANY_TRAINING)


@dataclass(frozen=True, kw_only=True)
class BaselineCard(Card):
    kind: Literal["sb3"] = "sb3"
    algorithm: str
    width: int
    size: int

    @property
    def task(self) -> Json:
        return self._recorded(*_OF_ANY_TRAINING) | {"size": self.size}


@dataclass(frozen=True, kw_only=True)
class HumanlikeCard(Card):
    kind: Literal["humanlike"] = "humanlike"
    network: str | None
    """The backbone's. None for a blind model."""
    width: int
    size: int
    scores: dict[str, float]
    humans: Json
    """The data's source, device, detector, credit and subjects."""
    adapted_to: dict[str, list[str]] = field(default_factory=dict)
    """Those subjects that have parameters of their own, each with the digests of a few of her trials."""


@dataclass(frozen=True, kw_only=True)
class SceneWalkCard(Card):
    HAS_WEIGHTS: ClassVar[bool] = False

    kind: Literal["scenewalk"] = "scenewalk"
    parameters: dict[str, float]
    switches: dict[str, bool | str]
    log_duration: tuple[float, float]
    """The mean and standard deviation of the log of a fixation's seconds."""
    maze_px_per_degree: float = PIXELS_PER_DEGREE
    """The scale at which its people saw the mazes, and at which its widths are degrees."""
    humans: Json


@dataclass(frozen=True, kw_only=True)
class ModelCard(Card):
    HAS_WEIGHTS: ClassVar[bool] = False

    kind: Literal["model"] = "model"
    model: str
    """One of ours, or a user's class as "my_module:MyModel"."""
    parameters: dict[str, float]
    """Fitted to all the subjects together."""
    by_subject: dict[str, dict[str, float]] = field(default_factory=dict)
    trial_digests: dict[str, list[str]] = field(default_factory=dict)
    """A few for each of those subjects."""
    fitted_parameters: int
    timed: bool
    """Whether its people had durations."""
    humans: Json


CARDS: dict[str, type[Card]] = {
    "network": NetworkCard,
    "sb3": BaselineCard,
    "humanlike": HumanlikeCard,
    "scenewalk": SceneWalkCard,
    "model": ModelCard,
}
