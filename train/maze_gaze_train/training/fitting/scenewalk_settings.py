"""The settings of the SceneWalk agent's fit."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from maze_gaze_env.support.validation import between
from maze_gaze_train.training.fitting.settings import Fit


@dataclass(frozen=True)
class SceneWalkFit(Fit):
    """Fit the SceneWalk agent to people's fixations outside the test mazes."""

    TRAINER: ClassVar[str] = "maze_gaze_train.training.fitting.scenewalk:SceneWalkTrainer"

    inhibition: Literal["subtractive", "divisive"] = "subtractive"
    fit_lambda: bool = False
    """Fitting λ predicts single fixations a little better, but its flatter map makes whole scanpaths stray."""
    trials: Annotated[int, between(1)] = 400
    """The most trials to use, chosen at random. The model has eight parameters."""


DEFAULTS = [SceneWalkFit("scenewalk", iterations=200, learning_rate=0.05, batch=16)]
