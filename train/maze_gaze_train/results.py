"""What a benchmark returns, prints and saves."""

import itertools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from rich import box
from rich.table import Table
from rich.text import Text

from maze_gaze_env import MazeSet
from maze_gaze_env.datasets import Humans
from maze_gaze_env.files import PathLike, atomic, read_document, write_document
from maze_gaze_env.scanpaths.metrics import METRICS
from maze_gaze_env.scanpaths.tables import write_table
from maze_gaze_train.scoring.bootstrap import Estimate
from maze_gaze_train.scoring.columns import COLUMNS, MARKS

VERSION = 1
PAPER_METRICS = ("nearest_neighbor", "area")


@dataclass
class Row:
    scores: dict[str, Estimate] = field(default_factory=dict)
    marks: dict[str, bool] = field(default_factory=dict)  # keys of MARKS
    by_subject: dict[str, list[Any]] = field(default_factory=dict)
    behaviour: dict[str, Any] = field(default_factory=dict)
    runs: list[list[np.ndarray]] = field(default_factory=list)  # cleaned scanpaths [maze][run]
    error: str | None = None

    @classmethod
    def failed(cls, error: Exception) -> "Row":
        return cls(error=f"{type(error).__name__}: {error}")

    @property
    def symbols(self) -> str:
        return "".join(symbol for mark, (symbol, _) in MARKS.items() if self.marks.get(mark))

    def to_json(self) -> dict[str, Any]:
        return {"error": self.error} if self.error else {name: e.to_json() for name, e in self.scores.items()}


class Results(dict[str, Any]):
    """The content of `results.json`, in which `["agents"][name][score]` is `{"mean", "low", "high"}`."""

    def __init__(
        self,
        about: dict[str, Any],
        agents: dict[str, Row],
        references: dict[str, Row],
        mazes: MazeSet,
        people: Humans | None,
    ) -> None:
        self.agents = dict(sorted(agents.items(), key=lambda item: _rank(item[1])))
        self.references, self.mazes, self.people = references, mazes, people
        self.rows = [*self.agents.items(), *references.items()]
        self.columns = {name: c for name, c in COLUMNS.items() if any(name in row.scores for _, row in self.rows)}
        super().__init__(
            about,
            agents={name: row.to_json() for name, row in self.agents.items()},
            references={name: row.to_json() for name, row in references.items()},
            marks={name: [mark for mark, on in row.marks.items() if on] for name, row in self.rows},
            differences=self._differences(),
            behaviour={name: row.behaviour for name, row in self.rows if row.behaviour},
        )

    def table(self) -> Table:
        """Means, best first, for `rich.print`."""
        failed = [f"{name} failed: {row.error}" for name, row in self.rows if row.error]
        table = Table(
            title=Text(self.summary),
            caption=Text("\n".join(self.footnotes + failed)),
            box=box.SIMPLE_HEAD,
            padding=(0, 0, 0, 1),
        )
        table.title_justify = table.caption_justify = "left"
        table.add_column("", overflow="fold")
        for column in self.columns.values():
            table.add_column(column.heading + "↓↑"[column.higher_is_better], justify="right", no_wrap=True)
        for rows in (self.agents, self.references):
            for name, row in rows.items():
                means = [
                    f"{row.scores[s].mean:z.{c.digits}f}" if s in row.scores else "" for s, c in self.columns.items()
                ]
                table.add_row(Text(f"{name} {'(failed)' if row.error else row.symbols}"), *means)
            table.add_section()
        return table

    @property
    def summary(self) -> str:
        data, fovea = self["data"], self["settings"]["fovea"]
        mazes = f"{data['mazes']} {'test ' * data.get('test_only', False)}mazes × {self['settings']['runs']} runs"
        people = f", {len(data['subjects'])} subjects ({data['source']})" if self.people else ""
        return f"{mazes}, {fovea} fovea{people}"

    @property
    def footnotes(self) -> list[str]:
        return [" ".join(note) for mark, note in MARKS.items() if any(r.marks.get(mark) for _, r in self.rows)]

    def distance_matrices(self) -> tuple[list[str], dict[str, np.ndarray]]:
        """Labels, and the paper's two metrics between all subjects and agents. NaN where there is no pair."""
        subjects = self.people.subjects if self.people else []
        agents = {name: row for name, row in self.agents.items() if row.runs}
        first, matrices = len(subjects), {}
        for metric in PAPER_METRICS:
            matrix = np.full((first + len(agents),) * 2, np.nan)
            if between := self.references.get("other people", Row()).by_subject.get(metric):
                matrix[:first, :first] = np.array(between, float)
            for i, row in enumerate(agents.values(), first):
                matrix[i, :first] = matrix[:first, i] = row.by_subject.get(metric, [])
            for (i, a), (j, b) in itertools.combinations_with_replacement(enumerate(agents.values(), first), 2):
                matrix[i, j] = matrix[j, i] = METRICS[metric](
                    [r[0] for r in a.runs[:50]], [r[1] for r in b.runs[:50]]
                ).mean()
            matrices[metric] = matrix
        return [*subjects, *agents], matrices

    def save(self, folder: PathLike) -> Path:
        """Write `results.json`, `report.html`, figures as SVG and tables as CSV into a new folder."""
        from maze_gaze_train.report.page import write_report

        scores = [
            {"name": name, "score": score, **estimate.to_json(), "marks": " ".join(self["marks"][name])}
            for name, row in self.rows
            for score, estimate in row.scores.items()
        ]
        with atomic(folder) as draft:
            write_document(draft / "results.json", "results", VERSION, self)
            for name, rows in [("scores", scores), ("differences", self["differences"])]:
                if rows:
                    write_table(pl.DataFrame(rows), draft / f"{name}.csv")
            write_report(self, draft)
        return Path(folder)

    def _differences(self) -> list[dict[str, Any]]:
        """Each agent minus each later one, and minus the blind baseline, on the same resamples."""
        rows = self.agents | {name: row for name, row in self.references.items() if name == "maze-blind"}
        return [
            {"a": a, "b": b, "score": score, **(rows[a].scores[score] - rows[b].scores[score]).to_json()}
            for a, b in itertools.combinations(rows, 2)
            for score in self.columns
            if score in rows[a].scores and score in rows[b].scores
        ]


def read_results(path: PathLike) -> dict[str, Any]:
    return read_document(path, "results", VERSION)


def _rank(row: Row) -> list[float]:
    signed = {name: -e.mean if COLUMNS[name].higher_is_better else e.mean for name, e in row.scores.items()}
    return [signed.get(name, np.inf) for name in ("energy_distance", "bits", "success", "ball_error")]
