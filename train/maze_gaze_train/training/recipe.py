"""The settings that all trainers take. Every field of a recipe is a flag of `maze-gaze train` and a TOML key."""

import json
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from tyro.conf import Suppress

from maze_gaze_env import Maze, MazeSet
from maze_gaze_env.datasets.named import named_mazes
from maze_gaze_env.levels import LEVELS
from maze_gaze_env.mazes.generator import Alleys, Layers, Probability
from maze_gaze_env.mazes.walking import TURN_PROBABILITY
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import Validated, between
from maze_gaze_env.task.field import BALL_SPEED
from maze_gaze_env.task.fovea import FOVEAS, Fovea
from maze_gaze_env.task.settings import BallSpeed, MotorNoise, Settings, TurnCost, fovea_at
from maze_gaze_train.support.toml_settings import as_keywords, updated

if TYPE_CHECKING:
    from maze_gaze_train.training.trainer import Trainer

Count = Annotated[int, between(1, 65_536)]
Share = Annotated[float, between(0, 1)]
Amount = Annotated[float, between(0)]

GENERATOR_SETTINGS = ("layers", "turn_probability", "alleys")
BALL_SETTINGS = ("ball_speed", "turn_cost")
TASK_SETTINGS = ("mazes", *GENERATOR_SETTINGS, "max_saccades", *BALL_SETTINGS, "motor_noise")  # besides fovea and size


class GivenMazes(str):
    """A name for mazes that were handed over in Python, which keeps hold of them."""

    mazes: MazeSet

    @classmethod
    def of(cls, mazes: Sequence[Maze]) -> Self:
        given = MazeSet.of(mazes)
        name = cls(f"{len(given)} given mazes")
        name.mazes = given
        return name


@dataclass(frozen=True)
class Recipe(Validated):
    """A trainer subclasses this in a file that does not import torch, so that `--help` and a dry run are quick."""

    TRAINER: ClassVar[str]
    """As "module:class". The class is made from a recipe."""
    INCIDENTAL: ClassVar[tuple[str, ...]] = ("threads", "checkpoint_seconds", "probe")
    """Settings that may change on resuming."""
    NAMING: ClassVar[tuple[str, ...]] = ("name", "mazes")
    """Settings that lead to a file or to code. What a saved run says of them is never followed."""
    FITS_PEOPLE: ClassVar[bool] = False

    name: Suppress[str]
    env: str | None = None
    """A level, such as MazeGaze-Narrow-v0. It gives the defaults of the fovea's settings, and of the task's."""
    fovea: Literal["paper", "released", "none"] = "paper"
    """The fovea's preset."""
    tau: Annotated[float, between(0.01)] | None = None
    """Replaces the preset's τ, in pixels."""
    noise: Annotated[float, between(0, 1000)] | None = None
    """Replaces the preset's noise, a standard deviation."""
    size: Annotated[int, between(8, 128)] = 20
    """Cells along a maze's side."""
    mazes: str | None = None
    """Train on a maze file, benchmark or li2022, and not on fresh mazes. They set the size."""
    layers: Layers | None = None
    """Walks laid in each maze. By default 2.5 times the size."""
    turn_probability: Probability = TURN_PROBABILITY
    """Of a walk, at each cell where it may turn."""
    alleys: Alleys = 0
    """Blind alleys that leave the solution."""
    max_saccades: Annotated[int, between(1, 1000)] | None = None
    """In an episode. By default 11, and more in mazes of over 20 cells a side."""
    ball_speed: BallSpeed = BALL_SPEED
    """Pixels of path a step."""
    turn_cost: TurnCost = 0.0
    """Cells of path that the ball loses at each turn."""
    motor_noise: MotorNoise = 0.0
    """A saccade's error on each axis, as a share of its length."""
    seed: Annotated[int, between(0, 2**32 - 1)] = 0
    iterations: Annotated[int, between(1)] = 1000
    """The budget, in updates. Give this or --minutes."""
    minutes: Annotated[float, between(0.001)] | None = None
    """The budget in minutes, in place of --iterations. The schedule is fitted to it."""
    learning_rate: Amount = 0.003
    threads: Annotated[int, between(1, 4096)] | None = None
    """Processor threads. By default, all."""
    checkpoint_seconds: Amount = 30.0
    probe: Annotated[int, between(0, 100_000)] = 64
    """Mazes on which the curves' scores are taken, ten times in a run. 0 for none."""

    def make_fovea(self) -> Fovea:
        fovea = FOVEAS[self.fovea]
        if self.tau is not None:
            fovea = replace(fovea, tau=self.tau)
        if self.noise is not None:
            fovea = replace(fovea, noise=self.noise)
        return fovea

    @property
    def saccades(self) -> int:
        """The steps in an episode."""
        return Settings(size=self.size, max_saccades=self.max_saccades).saccades

    def given_mazes(self) -> MazeSet | None:
        if self.mazes is None:
            return None
        return _mazes_named(self.mazes)

    def task(self) -> Settings:
        """As `gym.make` would have it."""
        unused = self.idle(GENERATOR_SETTINGS)
        settings = {name: getattr(self, name) for name in TASK_SETTINGS if name not in unused}
        settings["mazes"] = self.given_mazes()
        return Settings(self.make_fovea(), size=self.size, **settings)

    def trainer(self) -> Trainer:
        return resolve_name(self.TRAINER)(self)

    def updated(self, settings: Mapping[str, Any]) -> Self:
        """With settings that the user has given."""
        changes = as_keywords(settings)
        if changes.get("env") is not None:
            if "tau" not in changes:
                fovea_at(changes["env"], changes.get("fovea"))  # refuses another preset
            changes = _settings_of_level(changes["env"]) | changes
        if changes.get("mazes") is not None:
            changes["mazes"] = _name_of_mazes(changes["mazes"])
            if "size" not in changes:
                changes["size"] = _mazes_named(changes["mazes"]).size
        return updated(self, changes, f"setting for {self.name}")

    def restored(self, saved: Mapping[str, Any]) -> Self:
        """With settings that a saved run holds. Nothing that they name is opened."""
        known = {field.name for field in fields(self)} - {"name"}
        return replace(self, **{name: value for name, value in saved.items() if name in known})

    def to_json(self) -> dict[str, Any]:
        return json.loads(json.dumps(vars(self)))

    # A subclass overrides those of the rest that apply to it.

    def idle(self, settings: Collection[str]) -> dict[str, str]:
        """Which of these settings the others leave with no effect, and why."""
        reasons = {}
        if self.minutes is not None:
            reasons["iterations"] = "minutes is the budget"
        if self.mazes is not None:
            reasons |= dict.fromkeys(GENERATOR_SETTINGS, "the mazes are given")
        reasons |= self.unused_task()
        return {name: reason for name, reason in reasons.items() if name in settings}

    def unused_task(self) -> dict[str, str]:
        """The settings of the task that this trainer takes no notice of, and why."""
        return {}

    def arguments_taken(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Further settings that it would take along with these, each with a `default` and a `kind`."""
        return {}

    def code_read(self) -> dict[str, str]:
        """The settings that name the user's own code."""
        return {}

    def as_published(self) -> Self:
        """For `--recipe paper`."""
        raise UserError(f"the paper's recipe is for exit, sim and hybrid, not {self.name}")

    def agents_read(self) -> dict[str, str]:
        """The settings that name an agent whose weights this run starts from or builds on."""
        return {}

    def people_read(self) -> dict[str, str]:
        """The settings that name human data."""
        return {}

    def suits_size(self, size: int) -> bool:
        """Whether the trained agent can solve mazes of `size` cells a side."""
        return True


def _settings_of_level(level: str) -> dict[str, Any]:
    """Those that a recipe has."""
    fovea = Settings.of_level(level).fovea
    settings = {name: value for name, value in LEVELS[level].items() if name in ("fovea", "size", *TASK_SETTINGS)}
    if fovea not in FOVEAS.values():
        settings |= {"fovea": "paper", "tau": fovea.tau, "noise": fovea.noise}
    return settings


def _name_of_mazes(mazes: Any) -> str:
    if isinstance(mazes, str):
        return mazes
    if isinstance(mazes, os.PathLike):
        return os.fspath(mazes)
    return GivenMazes.of(mazes)


def _mazes_named(name: str) -> MazeSet:
    if isinstance(name, GivenMazes):
        return name.mazes
    return named_mazes(name)
