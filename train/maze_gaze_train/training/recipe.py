"""The settings that all trainers take. Every field of a recipe is a flag of `maze-gaze train` and a TOML key."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from tyro.conf import Suppress

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import Validated, between
from maze_gaze_env.task.fovea import FOVEAS, Fovea
from maze_gaze_train.support.toml_settings import updated

if TYPE_CHECKING:
    from maze_gaze_train.training.trainer import Trainer

Count = Annotated[int, between(1, 65_536)]
Share = Annotated[float, between(0, 1)]
Amount = Annotated[float, between(0)]


@dataclass(frozen=True)
class Recipe(Validated):
    """A trainer subclasses this in a file that does not import torch, so that `--help` and a dry run are quick."""

    TRAINER: ClassVar[str]
    """As "module:class". The class is made from a recipe."""
    INCIDENTAL: ClassVar[tuple[str, ...]] = ("threads", "checkpoint_seconds", "probe")
    """Settings that may change on resuming."""
    FITS_PEOPLE: ClassVar[bool] = False

    name: Suppress[str]
    fovea: Literal["paper", "released", "none"] = "paper"
    """The fovea's preset."""
    tau: Annotated[float, between(0.01)] | None = None
    """Replaces the preset's τ, in pixels."""
    noise: Annotated[float, between(0, 1000)] | None = None
    """Replaces the preset's noise, a standard deviation."""
    size: Annotated[int, between(8, 128)] = 20
    """Cells along a maze's side."""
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

    def trainer(self) -> "Trainer":
        return resolve_name(self.TRAINER)(self)

    def updated(self, settings: Mapping[str, Any]) -> Self:
        return updated(self, settings, f"setting for {self.name}")

    def to_json(self) -> dict[str, Any]:
        return {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()}

    # A subclass overrides those of the rest that apply to it.

    def idle(self, settings: Collection[str]) -> dict[str, str]:
        """Which of these settings the others leave with no effect, and why."""
        if "iterations" in settings and self.minutes is not None:
            return {"iterations": "minutes is the budget"}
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
