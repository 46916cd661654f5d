"""What `benchmark` returns."""

from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
from rich.console import Group

from maze_gaze_env import Scanpaths
from maze_gaze_env.scanpaths.storage import write_scanpaths
from maze_gaze_env.scanpaths.table_files import write_table
from maze_gaze_env.support.files import PathLike, atomic
from maze_gaze_train.report import tidy
from maze_gaze_train.report.leaderboard import leaderboard
from maze_gaze_train.scoring.results import Results, write_results


class Report(dict[str, Any]):
    """The content of `results.json`, in which `["agents"][name][score]` is `{"mean", "low", "high"}`.

    `results` is the same as typed data, with every scanpath and resample.
    """

    def __init__(self, results: Results) -> None:
        super().__init__(results.to_json())
        self.results = results

    def table(self) -> Group:
        """Means, best first, for `rich.print`."""
        return leaderboard(self.results)

    @cached_property
    def fixations(self) -> pl.DataFrame:
        """How well each agent predicted each of people's fixations."""
        return tidy.fixations_table(self.results)

    @cached_property
    def trials(self) -> pl.DataFrame:
        """Each agent's scores on each of people's trials, and on each of its own."""
        return tidy.trials_table(self.results)

    @cached_property
    def subjects(self) -> pl.DataFrame:
        """Each agent's scores against each subject."""
        return tidy.scores_by("subject", self.results)

    @cached_property
    def mazes(self) -> pl.DataFrame:
        """Each agent's scores on each maze."""
        return tidy.scores_by("maze", self.results)

    @cached_property
    def scanpaths(self) -> Scanpaths:
        """The agents' simulated ones, cleaned."""
        return tidy.simulated_scanpaths(self.results)

    def save(self, folder: PathLike) -> Path:
        """Write `results.json`, `report.html`, figures as SVG and tables as CSV into a new folder."""
        from maze_gaze_train.report.page import write_page  # matplotlib is slow to import

        rows = self.results.rows
        scores = [
            {"name": name, "score": score, **asdict(estimate.interval), "marks": " ".join(row.marks)}
            for name, row in rows
            for score, estimate in row.scores.items()
        ]
        signatures = [
            {"name": name, "signature": signature, **asdict(estimate.interval)}
            for name, row in rows
            for signature, estimate in row.signatures.items()
        ]
        tables = {
            "scores": pl.DataFrame(scores),
            "signatures": pl.DataFrame(signatures),
            "differences": pl.DataFrame(self["differences"]),
            "fixations": self.fixations,
            "trials": self.trials,
            "subjects": self.subjects,
            "mazes": self.mazes,
        }
        with atomic(folder) as draft:
            write_results(self.results, draft / "results.json")
            for name, table in tables.items():
                if len(table):
                    write_table(table, draft / f"{name}.csv")
            if len(self.scanpaths):
                write_scanpaths(self.scanpaths, draft / "scanpaths.csv")
            write_page(self.results, draft)
        return Path(folder)
