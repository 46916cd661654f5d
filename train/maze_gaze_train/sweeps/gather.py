"""One table and one set of plots from a sweep's finished runs."""

import math
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from maze_gaze_env.files import write_bytes
from maze_gaze_env.pages import svg
from maze_gaze_env.scanpaths.table_files import write_table
from maze_gaze_train.results import read_results
from maze_gaze_train.scoring.columns import COLUMNS
from maze_gaze_train.sweeps.plan import Run


def gather(runs: list[Run], folder: Path) -> pl.DataFrame:
    """Write `sweep.csv` and `sweep.svg`, which are only views of the runs. Returns the means over seeds."""
    rows = []
    for run in runs:
        results = read_results(run.results)
        scores = {name: value["mean"] for name, value in results["agents"][run.recipe.name].items()}
        point = {key: str(value) if isinstance(value, list) else value for key, value in run.point.items()}
        amplitude = results["behaviour"][run.recipe.name]["mean_amplitude"]
        rows.append(point | scores | {"amplitude": amplitude, "run": run.folder.name})
    table = pl.DataFrame(rows, infer_schema_length=None, strict=False)
    axes = [key for key in runs[0].point if key != "seed"]
    scores_found = [name for name in ["amplitude", *COLUMNS] if name in table.columns]
    write_table(table, folder / "sweep.csv", overwrite=True)
    write_bytes(folder / "sweep.svg", svg(sweep_figure(table, axes, scores_found)), overwrite=True)
    return table.group_by(axes, maintain_order=True).agg(pl.len().alias("seeds"), pl.col(scores_found).mean())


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


def sweep_figure(table: pl.DataFrame, axes: list[str], scores: list[str]) -> Figure:
    """Each score against the setting with most values, with a line for each combination of the others."""
    along = max(axes, key=lambda key: (table[key].n_unique(), table[key].dtype.is_numeric()))
    others = [key for key in axes if key != along and table[key].n_unique() > 1]
    levels = table[along].unique(maintain_order=True).to_list()
    joined = "-" if table[along].dtype.is_numeric() else "_"  # a line would suggest values between categories
    columns = min(len(scores), 4)
    rows = math.ceil(len(scores) / columns)
    figure = Figure((3.1 * columns, 2.7 * rows + 0.5), layout="constrained")
    for k, score in enumerate(scores, 1):
        panel = figure.add_subplot(rows, columns, k)
        for i, (values, own) in enumerate(table.group_by(others or [pl.lit(0)], maintain_order=True)):
            x, y = np.array([levels.index(level) for level in own[along]]), own[score].cast(float).to_numpy()
            label = ", ".join(f"{key} {value}" for key, value in zip(others, values, strict=False) if value is not None)
            means = [y[x == at].mean() for at in np.unique(x)]
            panel.plot(np.unique(x), means, joined, color=f"C{i}", markersize=16, label=label.removeprefix("agent "))
            panel.plot(x, y, ".", color=f"C{i}")  # each seed
        panel.set_xticks(range(len(levels)), map(str, levels), parse_math=False)
        panel.set(xlabel=along, title="saccade amplitude (px)" if score == "amplitude" else score.replace("_", " "))
        panel.spines[["top", "right"]].set_visible(False)
    if others:
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure
