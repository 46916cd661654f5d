"""What a benchmark found, as plain data, and its file."""

import itertools
import json
import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import msgspec

from maze_gaze_env import MazeSet
from maze_gaze_env.datasets import Humans
from maze_gaze_env.support.files import PathLike, read_document, reading, write_document
from maze_gaze_train.scoring.behaviour import Behaviour
from maze_gaze_train.scoring.bootstrap import Estimate, Interval
from maze_gaze_train.scoring.conditions import Conditions
from maze_gaze_train.scoring.predicting import Predictions
from maze_gaze_train.scoring.score import Score, Values
from maze_gaze_train.scoring.scores import SCORES
from maze_gaze_train.scoring.tables import Fixations

VERSION = 1
OTHER_PEOPLE = "other people"
INTER_SUBJECT = "inter-subject baseline"
OWN_REPEAT = "own repeat"
RESAMPLED = "resampled saccades"
MAZE_BLIND = "maze-blind"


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
    values: dict[str, Values] = field(default_factory=dict)
    """What each score is the average of."""
    marks: list[str] = field(default_factory=list)
    fitted_parameters: int | None = 0
    """How many numbers it fitted to people. None if it does not say."""
    signatures: dict[str, Estimate] = field(default_factory=dict)
    behaviour: Behaviour | None = None
    runs: Fixations | None = None
    """On the task, by its own actions."""
    fixations: Fixations | None = None
    """Those that are compared with people's: its `runs`, unless they are drawn from its densities."""
    predictions: Predictions | None = None
    error: str | None = None
    traceback: str | None = None
    """If the error was a bug, and not a mistake that its message explains."""
    is_ours: bool = True
    """False for a user's own agent, whatever she calls it."""

    def is_reliably_better(self, other: Row, score: Score) -> bool:
        """Whether the 95% interval of the paired difference is all on its side."""
        difference = (self.scores[score.name] - other.scores[score.name]).interval
        return difference.low > 0 if score.higher_is_better else difference.high < 0


def ranked(rows: Mapping[str, Row], by: Sequence[str]) -> dict[str, Row]:
    """Best first, by these scores in turn. A row that lacks one comes after those that have it."""

    def shortfall(row: Row, name: str) -> float:
        if name not in row.scores:
            return math.inf
        mean = row.scores[name].mean
        return -mean if SCORES[name].higher_is_better else mean

    return dict(sorted(rows.items(), key=lambda item: [shortfall(item[1], name) for name in by]))


@dataclass(frozen=True)
class Results:
    version: str
    conditions: Conditions
    mazes: MazeSet
    maze_data: MazeData
    people_data: PeopleData | None
    humans: Humans | None
    agents: dict[str, Row]  # best first
    references: dict[str, Row]

    @cached_property
    def people(self) -> Fixations | None:
        return None if self.humans is None else Fixations.of_people(self.humans)

    @property
    def rows(self) -> list[tuple[str, Row]]:
        return [*self.agents.items(), *self.references.items()]

    @property
    def score_names(self) -> list[str]:
        """Those that any row has."""
        return [name for name in SCORES if any(name in row.scores for _, row in self.rows)]

    def score_names_in(self, columns: Container[str]) -> list[str]:
        return [name for name in self.score_names if name in columns]

    def is_unlike_people(self, row: Row, signature: str) -> bool:
        """Whether the row's value lies outside people's interval."""
        of_people = self.references.get(OTHER_PEOPLE, Row()).signatures
        if signature not in row.signatures or signature not in of_people:
            return False
        interval = of_people[signature].interval
        return not interval.low <= row.signatures[signature].mean <= interval.high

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
            "fitted_parameters": {name: row.fitted_parameters for name, row in self.rows if row.error is None},
            "signatures": {name: _as_intervals(row.signatures) for name, row in self.rows if row.signatures},
            "judge": {name: row.values["judge"].details for name, row in self.rows if "judge" in row.values},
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


def _intervals(row: Row) -> Mapping[str, Interval | str]:
    if row.error is not None:
        return {"error": row.error}
    return _as_intervals(row.scores)


def _as_intervals(estimates: dict[str, Estimate]) -> dict[str, Interval]:
    return {name: estimate.interval for name, estimate in estimates.items()}
