"""How a benchmark is run. These are also the keys of a sweep's `[benchmark]` table."""

from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

from maze_gaze_env.mazes.generator import MIN_SIZE, Alleys, Layers, MazeGenerator, Probability
from maze_gaze_env.mazes.lattice import MAX_SIZE
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import Validated, between, check_choice
from maze_gaze_env.task.settings import BallSpeed, MotorNoise, Settings, TurnCost
from maze_gaze_train.scoring.score import Kind
from maze_gaze_train.scoring.scores import SCORES


@dataclass(frozen=True)
class Options(Validated):
    runs: Annotated[int, between(2, 1000)] | None = None
    test_only: bool = False
    saccades: Annotated[int, between(1, 1000)] | None = None
    metrics: tuple[str, ...] = ()
    ball_speed: BallSpeed | None = None
    turn_cost: TurnCost | None = None
    motor_noise: MotorNoise | None = None
    size: Annotated[int, between(MIN_SIZE, MAX_SIZE)] | None = None
    layers: Layers | None = None
    turn_probability: Probability | None = None
    alleys: Alleys | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.metrics:
            check_choice("metric", name, SCORES)

    def given(self, *names: str) -> dict[str, Any]:
        """Those of these options that are set."""
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    @property
    def generator(self) -> dict[str, Any]:
        """What is asked of the mazes, as keywords of `generate_mazes`."""
        return self.given("size", "layers", "turn_probability", "alleys")

    def at_level(self, level: str, with_its_mazes: bool) -> Options:
        """A level leaves nothing of its task to choose."""
        task = Settings.of_level(level)
        own = {name: getattr(task, name) for name in ("saccades", "ball_speed", "turn_cost", "motor_noise")}
        if with_its_mazes:
            own |= asdict(MazeGenerator.of(vars(task)))
        for name, value in self.given(*own).items():
            if value != own[name]:
                raise UserError(f"{level} has its own {name}: leave out one of them")
        return replace(self, **own)

    def check_with_given_mazes(self) -> None:
        if self.generator:
            raise UserError(f"{' and '.join(self.generator)} would shape generated mazes, and these are given ones")

    def check_without_people(self) -> None:
        if any(SCORES[name].kind is not Kind.TASK for name in self.metrics):
            raise UserError("metrics compare agents with people: give humans too, or leave out metrics")
