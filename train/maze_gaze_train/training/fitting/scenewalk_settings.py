"""The settings of the SceneWalk agent's fit."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from maze_gaze_env.support.validation import between
from maze_gaze_train.training.fitting.settings import Fit
from maze_gaze_train.training.recipe import Amount, Count


@dataclass(frozen=True)
class SceneWalkFit(Fit):
    """Fit the SceneWalk agent to people's fixations outside the test mazes. An update is a pass over the trials."""

    TRAINER: ClassVar[str] = "maze_gaze_train.training.fitting.scenewalk:SceneWalkTrainer"

    learning_rate: Amount = 0.05
    """Not used: the search chooses its own steps."""
    batch: Count = 16
    """Trials in each of the first updates, which find the way roughly. The later updates use all."""
    inhibition: Literal["subtractive", "divisive"] = "subtractive"
    fit_lambda: bool = False
    """Fitting λ predicts single fixations a little better, but its flatter map makes whole scanpaths stray."""
    trials: Annotated[int, between(1)] = 400
    """The most trials to use, chosen at random. The model has eight parameters."""

    def idle(self, settings: Collection[str]) -> dict[str, str]:
        reasons = super().idle(settings)
        if "learning_rate" in settings:
            reasons["learning_rate"] = "the search chooses its own steps"
        if "batch" in settings and self.batch > self.trials:
            reasons["batch"] = f"there are at most {self.trials} trials"
        return reasons


DEFAULTS = [SceneWalkFit("scenewalk", iterations=200)]
