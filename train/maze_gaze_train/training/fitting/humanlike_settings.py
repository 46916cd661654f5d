"""The settings of `humanlike`'s fit."""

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

    backbone: str | None = Bundled("tracer")
    """The frozen network that sees the maze: a bundled name, a run folder, "untrained", or None for blind."""
    width: Annotated[int, between(4, 4096)] = 64
    weight_decay: Amount = 0.05
    validation: Annotated[float, between(0, 0.9)] = 0.1
    """The share of the mazes that choose when to stop, and are not otherwise learnt from."""

    def agents_read(self) -> dict[str, str]:
        if self.backbone is None or self.backbone == UNTRAINED:
            return {}
        return {"backbone": self.backbone}


DEFAULTS = [HumanlikeFit("humanlike", iterations=3000), HumanlikeFit("maze-blind", iterations=3000, backbone=None)]
