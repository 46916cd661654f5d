"""The tables of a sweep file that are not settings of training."""

import re
from dataclasses import dataclass
from typing import Annotated

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import Validated, between
from maze_gaze_train.scoring.options import Options


@dataclass(frozen=True)
class Scoring(Options):
    """The `[benchmark]` table."""

    humans: str | None = None
    mazes: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.humans is None:
            self.check_without_people()
        if self.humans is not None or self.mazes is not None:
            self.check_with_given_mazes()


@dataclass(frozen=True)
class Slurm(Validated):
    """The `[slurm]` table."""

    partition: str | None = None
    account: str | None = None
    qos: str | None = None
    constraint: str | None = None
    gres: str | None = None
    minutes: Annotated[int, between(1)] = 60
    """For each job. One that runs out is requeued, and goes on from its checkpoint."""
    gpus: Annotated[int, between(0)] = 0
    cpus: Annotated[int, between(1)] = 1
    memory_gb: Annotated[float, between(0)] | None = None
    at_once: Annotated[int, between(1)] = 64

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in vars(self).items():
            if isinstance(value, str) and re.search(r"\s", value):  # it goes on one line of the job's script
                raise UserError(f"[slurm] {name} cannot hold a space or a line break")
        if self.gpus and self.gres is not None and "gpu" in self.gres:
            raise UserError("[slurm] asks for GPUs twice: give gpus or gres")
