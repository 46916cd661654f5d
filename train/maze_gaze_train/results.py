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
from maze_gaze_env.field import MAX_SACCADES
from maze_gaze_env.files import PathLike, atomic, read_document, write_document
from maze_gaze_env.scanpaths.table_files import write_table
from maze_gaze_env.words import counted
from maze_gaze_train.scoring.bootstrap import Estimate
from maze_gaze_train.scoring.columns import COLUMNS, MARKS, NEEDS

VERSION = 1


@dataclass
class Row:
    scores: dict[str, Estimate] = field(default_factory=dict)
    marks: dict[str, bool] = field(default_factory=dict)  # keys of MARKS
    by_subject: dict[str, list[Any]] = field(default_factory=dict)
    behaviour: dict[str, Any] = field(default_factory=dict)
    runs: list[list[np.ndarray]] = field(default_factory=list)  # cleaned scanpaths [maze][run]
    error: str | None = None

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
            min_width=len(self.summary),
            title_justify="left",
            caption_justify="left",
        )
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
        data, settings = self["data"], self["settings"]
        mazes = counted(data["mazes"], "test maze" if data.get("test_only") else "maze")
        parts = [f"{mazes} × {settings['runs']} runs", f"{settings['fovea']} fovea"]
        if settings["saccades"] != MAX_SACCADES:
            parts.append(counted(settings["saccades"], "saccade"))
        if self.people:
            parts.append(f"{counted(len(data['subjects']), 'subject')} ({data['source']})")
        return ", ".join(parts)

    @property
    def footnotes(self) -> list[str]:
        notes = [" ".join(note) for mark, note in MARKS.items() if any(r.marks.get(mark) for _, r in self.rows)]
        if self.people and any(row.scores for row in self.agents.values()):
            notes += [note for score, note in NEEDS.items() if score not in self.columns]
        return notes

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
