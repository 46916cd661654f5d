"""The settings of `humanlike`'s fit."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, ClassVar

from maze_gaze_agents.registry import Bundled
from maze_gaze_env.support.validation import between
from maze_gaze_train.training.fitting.settings import Fit
from maze_gaze_train.training.recipe import Amount

UNTRAINED = "untrained"


@dataclass(frozen=True)
class HumanlikeFit(Fit):
    """Fit a generative model of people's scanpaths outside the test mazes."""

    TRAINER: ClassVar[str] = "maze_gaze_train.training.fitting.humanlike:HumanlikeTrainer"

    backbone: str | None = Bundled("simulation")
    """What sees the maze, frozen: a fit of simulation or a network, by name or folder; "untrained"; or None."""
    adapt: str | None = None
    """A humanlike agent, by name or folder. Only a few numbers for each subject are then fitted, on top of it."""
    width: Annotated[int, between(4, 4096)] = 64
    weight_decay: Amount = 0.05
    dropout: Annotated[float, between(0, 0.9)] = 0.0
    """The share of the recurrent state that each update leaves out."""
    validation: Annotated[float, between(0, 0.9)] = 0.1
    """The share of the mazes that choose when to stop, and are not otherwise learnt from."""

    def idle(self, settings: Collection[str]) -> dict[str, str]:
        reasons = super().idle(settings)
        if self.adapt is not None:
            fixed = [name for name in ("backbone", "width", "dropout") if name in settings]
            reasons |= dict.fromkeys(fixed, "the agent to adapt stays as it is")
        return reasons

    def agents_read(self) -> dict[str, str]:
        if self.adapt is not None:
            return {"adapt": self.adapt}
        if self.backbone is None or self.backbone == UNTRAINED:
            return {}
        return {"backbone": self.backbone}


DEFAULTS = [
    HumanlikeFit("humanlike", iterations=5000, weight_decay=0.15, dropout=0.5),
    HumanlikeFit("maze-blind", iterations=3000, backbone=None),
]
