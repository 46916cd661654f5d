"""`maze-gaze sweep`"""

from pathlib import Path
from typing import Literal

from maze_gaze_train.commands import parse

_LOG_LINES = 4


def run(
    file: Path,
    /,
    out: Path | None = None,
    executor: Literal["local", "slurm"] = "local",
    jobs: int | None = None,
    dry_run: bool = False,
) -> int:
    """Train and score a grid of runs, and gather one table and one set of plots. Only what is missing is done.

    Args:
        file: The grid, as TOML. docs/sweeps.md has the keys.
        out: The sweep's folder. By default, runs/ and the file's name.
        executor: Where to run.
        jobs: Runs at a time on this machine. By default, one for each core.
        dry_run: Print the plan and stop.
    """
    import polars as pl

    from maze_gaze_env.checks import check_integer
    from maze_gaze_env.files import refuse_existing
    from maze_gaze_train.console import console, progress_bar
    from maze_gaze_train.sweeps.executors import run_here, run_on_slurm
    from maze_gaze_train.sweeps.gather import gather
    from maze_gaze_train.sweeps.plan import read_plan

    check_integer("jobs", 1 if jobs is None else jobs, 1)
    plan = read_plan(file, out or Path("runs", file.stem))
    missing = [run for run in plan.runs if not run.results.exists()]
    console.print(f"{len(plan.runs)} runs in {plan.folder}, {len(missing)} to do.")
    if dry_run:
        for run in plan.runs:
            console.print(f"{'done ' if run.results.exists() else 'to do'}  {run.folder.name}  {run.point}")
        return 0
    if not (plan.folder / "logs").is_dir():
        refuse_existing(plan.folder)
        (plan.folder / "logs").mkdir(parents=True)
    if missing:
        with progress_bar() as bar:
            ending = run_on_slurm(missing, plan) if executor == "slurm" else run_here(missing, jobs)
            failed = [run for run in bar.track(ending, len(missing), description="sweep") if not run.results.exists()]
        for run in failed:
            tail = run.log.read_text(encoding="utf-8").splitlines()[-_LOG_LINES:] if run.log.exists() else []
            console.print("\n    ".join([f"Failed: {run.point}. The end of {run.log}:", *tail]))
    if done := [run for run in plan.runs if run.results.exists()]:
        style = pl.Config(
            tbl_rows=-1,
            tbl_cols=-1,
            tbl_width_chars=200,
            float_precision=3,
            tbl_formatting="NOTHING",
            tbl_hide_column_data_types=True,
            tbl_hide_dataframe_shape=True,
        )
        with style:
            console.print(str(gather(done, plan.folder)))
        console.print(f"Wrote {plan.folder / 'sweep.csv'} and {plan.folder / 'sweep.svg'}")
    return int(len(done) < len(plan.runs))


def main(argv: list[str]) -> int:
    return int(parse("sweep", run, argv))
