"""The settings that every fit to people has."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from maze_gaze_env.support.validation import between
from maze_gaze_train.training.recipe import TASK_SETTINGS, Count, Recipe


@dataclass(frozen=True)
class Fit(Recipe):
    """Fit an agent to people's fixations outside the test mazes."""

    FITS_PEOPLE: ClassVar[bool] = True

    humans: str = "li2022"
    """li2022, a scanpath file, or a folder of them."""
    leave_out: tuple[str, ...] = ()
    """Subjects not to fit to."""
    batch: Count = 32
    """Trials in an update."""
    probe: Annotated[int, between(0, 100_000)] = 0
    """Mazes on which the curves' scores are taken, ten times in a run. 0 for none."""

    def unused_task(self) -> dict[str, str]:
        return dict.fromkeys(["env", *TASK_SETTINGS], "it is fitted to what people did")

    def people_read(self) -> dict[str, str]:
        return {"humans": self.humans}
