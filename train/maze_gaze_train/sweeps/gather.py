"""One table and one set of plots from a sweep's finished runs."""

from pathlib import Path
from typing import Any

import polars as pl

from maze_gaze_env.scanpaths.table_files import write_table
from maze_gaze_env.support.files import write_bytes
from maze_gaze_env.support.pages import svg
from maze_gaze_train.scoring.bootstrap import Interval
from maze_gaze_train.scoring.results import read_results
from maze_gaze_train.scoring.scores import SCORES
from maze_gaze_train.sweeps.figure import sweep_figure
from maze_gaze_train.sweeps.plan import Run


def gather(runs: list[Run], folder: Path) -> pl.DataFrame:
    """Write `sweep.csv` and `sweep.svg`, which are only views of the runs. Returns the means over seeds."""
    table = pl.DataFrame([_row(run) for run in runs], infer_schema_length=None, strict=False)
    settings = [key for key in runs[0].point if key != "seed"]
    scores = [name for name in ["amplitude", *SCORES] if name in table.columns]
    write_table(table, folder / "sweep.csv", overwrite=True)
    write_bytes(folder / "sweep.svg", svg(sweep_figure(table, settings, scores)), overwrite=True)
    return table.group_by(settings, maintain_order=True).agg(pl.len().alias("seeds"), pl.col(scores).mean())


def _row(run: Run) -> dict[str, Any]:
    results = read_results(run.results)
    row = {key: str(value) if isinstance(value, list) else value for key, value in run.point.items()}
    for score, interval in results.agents[run.recipe.name].items():
        if isinstance(interval, Interval):
            row[score] = interval.mean
    row["amplitude"] = results.behaviour[run.recipe.name].mean_amplitude
    row["run"] = run.folder.name
    return row


def as_text(table: pl.DataFrame) -> str:
    with pl.Config(
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=200,
        float_precision=3,
        tbl_formatting="NOTHING",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    ):
        return str(table).replace("null", "    ")
