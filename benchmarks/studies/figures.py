"""Draw the docs' figures from the per-seed scores in `scores/`. With `--collect`, first copy those from `runs/`."""

import sys
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

from maze_gaze_env.support.files import read_document
from maze_gaze_env.support.pages import svg
from maze_gaze_train import benchmark
from maze_gaze_train.sweeps.figure import sweep_figure
from maze_gaze_train.sweeps.plan import read_plan

HERE = Path(__file__).parent
SCORES, IMAGES = HERE / "scores", HERE.parents[1] / "docs/images"


def collect():
    SCORES.mkdir(exist_ok=True)
    for study in ("fovea", "objectives"):
        if Path("runs", study).exists():
            pl.read_csv(f"runs/{study}/sweep.csv").drop("run").write_csv(SCORES / f"{study}.csv", float_precision=3)
    points = [
        run.point | point
        for study in ("learning", "objectives")
        for run in read_plan(HERE / f"{study}.toml", Path("runs", study)).runs
        if run.recipe.name not in ("exit", "hybrid")
        for point in read_document(run.folder / "curve.json", "curve", 1)["points"]
    ]
    ceiling = benchmark(["ideal-observer"], fovea="released", runs=2)["agents"]["ideal-observer"]["success"]["mean"]
    table = pl.DataFrame([*points, {"agent": "ideal-observer", "success": ceiling}], infer_schema_length=None)
    table.drop("iteration").write_csv(SCORES / "learning.csv", float_precision=3)


def learning_figure(table):
    figure = Figure((10, 3.8), layout="constrained")
    ceiling = table.filter(agent="ideal-observer")["success"].item()
    for axes, x, label in zip(
        figure.subplots(1, 2, sharey=True),
        ("glimpses", "minutes"),
        ("Environment steps", "Minutes on one core"),
        strict=True,
    ):
        axes.axhline(ceiling, color="black", linestyle=":", label="ideal-observer")
        for i, ((agent,), own) in enumerate(table.drop_nulls("seed").group_by("agent", maintain_order=True)):
            name = f"{agent} (backprop)" if agent in ("sim", "tracer") else agent
            for k, (_, seed) in enumerate(own.group_by("seed", maintain_order=True)):
                axes.plot(seed[x], seed["success"], color=f"C{i}", linewidth=1.2, label=None if k else name)
        axes.set(xscale="log", xlabel=label)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Success")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


if "--collect" in sys.argv:
    collect()
(IMAGES / "learning.svg").write_bytes(svg(learning_figure(pl.read_csv(SCORES / "learning.csv"))))
scores = ["amplitude", "energy_distance", "nearest_neighbor", "ball_error"]
(IMAGES / "fovea.svg").write_bytes(
    svg(sweep_figure(pl.read_csv(SCORES / "fovea.csv"), ["agent", "tau", "noise"], scores))
)
