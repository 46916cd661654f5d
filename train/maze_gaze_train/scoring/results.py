"""What a benchmark found, as plain data, and its file."""

import itertools
import json
from dataclasses import asdict, dataclass, field
from typing import Any

import msgspec
import numpy as np

from maze_gaze_env import MazeSet
from maze_gaze_env.mazes.lattice import PAPER_SIZE
from maze_gaze_env.mazes.walking import TURN_PROBABILITY
from maze_gaze_env.support.files import PathLike, read_document, reading, write_document
from maze_gaze_env.task.field import BALL_SPEED
from maze_gaze_train.scoring.behaviour import Behaviour
from maze_gaze_train.scoring.bootstrap import Estimate, Interval
from maze_gaze_train.scoring.scores import SCORES
from maze_gaze_train.scoring.tables import Fixations

VERSION = 1
OTHER_PEOPLE = "other people"
MAZE_BLIND = "maze-blind"


@dataclass(frozen=True)
class Conditions:
    fovea: str | dict[str, Any]  # as `Fovea.to_json` gives it
    seed: int
    runs: int
    saccades: int
    resamples: int
    ball_speed: float = BALL_SPEED
    turn_cost: float = 0.0
    motor_noise: float = 0.0
    size: int = PAPER_SIZE
    layers: int | None = None  # these three are at their defaults if the mazes were given
    turn_probability: float = TURN_PROBABILITY
    alleys: int = 0
    env: str | None = None


@dataclass(frozen=True)
class MazeData:
    mazes: int
    maze_digests: list[str]
    test_only: bool = False


@dataclass(frozen=True)
class PeopleData:
    source: str
    device: str
    detector: dict[str, Any] | None
    credit: str | None
    subjects: list[str]
    trials: int
    bits_fixations: dict[str, int]  # how many were `scored`, and how many lay `outside_field`


@dataclass(frozen=True)
class Difference:
    """Row `a` less row `b`, on the same resamples."""

    a: str
    b: str
    score: str
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Row:
    """An agent or a reference."""

    scores: dict[str, Estimate] = field(default_factory=dict)
    marks: list[str] = field(default_factory=list)
    behaviour: Behaviour | None = None
    fixations: Fixations | None = None
    by_subject: dict[str, np.ndarray] = field(default_factory=dict)
    """Each pairwise score's mean for each subject. In the row of other people, a matrix of pairs."""
    error: str | None = None
    traceback: str | None = None
    """If the error was a bug, and not a mistake that its message explains."""


@dataclass(frozen=True)
class Results:
    version: str
    conditions: Conditions
    mazes: MazeSet
    maze_data: MazeData
    people_data: PeopleData | None
    people: Fixations | None
    agents: dict[str, Row]  # best first
    references: dict[str, Row]

    @property
    def rows(self) -> list[tuple[str, Row]]:
        return [*self.agents.items(), *self.references.items()]

    @property
    def score_names(self) -> list[str]:
        """Those that any row has."""
        return [name for name in SCORES if any(name in row.scores for _, row in self.rows)]

    def differences(self) -> list[Difference]:
        """Each agent less each later one, and less the blind baseline."""
        rows = dict(self.agents)
        if MAZE_BLIND in self.references:
            rows[MAZE_BLIND] = self.references[MAZE_BLIND]
        found = []
        for (a, b), score in itertools.product(itertools.combinations(rows, 2), self.score_names):
            if score in rows[a].scores and score in rows[b].scores:
                interval = (rows[a].scores[score] - rows[b].scores[score]).interval
                found.append(Difference(a, b, score, **asdict(interval)))
        return found

    def to_json(self) -> dict[str, Any]:
        """The content of `results.json`."""
        data = asdict(self.maze_data)
        if self.people_data is not None:
            data |= asdict(self.people_data)
        content = {
            "maze_gaze": self.version,
            "settings": self.conditions,
            "data": data,
            "agents": {name: _intervals(row) for name, row in self.agents.items()},
            "references": {name: _intervals(row) for name, row in self.references.items()},
            "marks": {name: row.marks for name, row in self.rows},
            "differences": self.differences(),
            "behaviour": {name: row.behaviour for name, row in self.rows if row.behaviour is not None},
        }
        return json.loads(json.dumps(content, default=asdict))


@dataclass(frozen=True)
class SavedResults:
    """What a `results.json` says of its rows. A row that failed has only an `error`."""

    agents: dict[str, dict[str, Interval | str]]
    references: dict[str, dict[str, Interval]]
    marks: dict[str, list[str]]
    differences: list[Difference]
    behaviour: dict[str, Behaviour]


def write_results(results: Results, path: PathLike, overwrite: bool = False) -> None:
    write_document(path, "results", VERSION, results.to_json(), overwrite=overwrite)


def read_results(path: PathLike) -> SavedResults:
    document = read_document(path, "results", VERSION)
    with reading(path):
        return msgspec.convert(document, SavedResults)


def _intervals(row: Row) -> dict[str, Interval | str]:
    if row.error is not None:
        return {"error": row.error}
    return {name: estimate.interval for name, estimate in row.scores.items()}
