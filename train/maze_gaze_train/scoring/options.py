"""How a benchmark is run. These are also the keys of a sweep's `[benchmark]` table."""

from dataclasses import dataclass
from typing import Annotated

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import Validated, between, check_choice
from maze_gaze_train.scoring.score import Kind
from maze_gaze_train.scoring.scores import SCORES


@dataclass(frozen=True)
class Options(Validated):
    runs: Annotated[int, between(2, 1000)] | None = None
    test_only: bool = False
    saccades: Annotated[int, between(1, 1000)] | None = None
    metrics: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.metrics:
            check_choice("metric", name, SCORES)

    def check_without_people(self) -> None:
        if any(SCORES[name].kind is not Kind.TASK for name in self.metrics):
            raise UserError("metrics compare agents with people: give humans too, or leave out metrics")
