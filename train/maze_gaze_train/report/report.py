"""What `benchmark` returns."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl
from rich.table import Table

from maze_gaze_env.scanpaths.table_files import write_table
from maze_gaze_env.support.files import PathLike, atomic
from maze_gaze_train.report.leaderboard import leaderboard
from maze_gaze_train.scoring.results import Results, write_results


class Report(dict[str, Any]):
    """The content of `results.json`, in which `["agents"][name][score]` is `{"mean", "low", "high"}`.

    `results` is the same as typed data, with every scanpath and resample.
    """

    def __init__(self, results: Results) -> None:
        super().__init__(results.to_json())
        self.results = results

    def table(self) -> Table:
        """Means, best first, for `rich.print`."""
        return leaderboard(self.results)

    def save(self, folder: PathLike) -> Path:
        """Write `results.json`, `report.html`, figures as SVG and tables as CSV into a new folder."""
        from maze_gaze_train.report.page import write_page  # matplotlib is slow to import

        scores = [
            {"name": name, "score": score, **asdict(estimate.interval), "marks": " ".join(row.marks)}
            for name, row in self.results.rows
            for score, estimate in row.scores.items()
        ]
        with atomic(folder) as draft:
            write_results(self.results, draft / "results.json")
            if scores:
                write_table(pl.DataFrame(scores), draft / "scores.csv")
            if self["differences"]:
                write_table(pl.DataFrame(self["differences"]), draft / "differences.csv")
            write_page(self.results, draft)
        return Path(folder)
