"""`maze-gaze sweep`"""

from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import check_output, claim
from maze_gaze_env.support.validation import check_integer
from maze_gaze_env.support.words import counted
from maze_gaze_train.commands.shared import parse
from maze_gaze_train.support.console import console, progress_bar

if TYPE_CHECKING:
    from maze_gaze_train.sweeps.plan import Plan, Run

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
    from maze_gaze_train.sweeps.plan import read_plan

    if jobs is not None:
        check_integer("jobs", jobs, 1)
    if jobs is not None and executor == "slurm":
        raise UserError("--jobs is for this machine: on Slurm, set at_once under [slurm]")
    plan = read_plan(file, Path("runs", file.stem) if out is None else out)
    missing = [run for run in plan.runs if not run.done]
    console.print(f"{counted(len(plan.runs), 'run')} in {plan.folder}, {len(missing)} to do.")
    if dry_run:
        for run in plan.runs:
            console.print(f"{'done ' if run.done else 'to do'}  {run.folder.name}  {run.point}")
        return 0
    if any(run.trains for run in missing) and not find_spec("torch"):
        raise ModuleNotFoundError(name="torch")
    with claim(plan.folder):
        return _sweep(missing, plan, executor, jobs)


def _sweep(missing: list[Run], plan: Plan, executor: str, jobs: int | None) -> int:
    if not (plan.folder / "logs").is_dir():
        check_output(plan.folder)
        (plan.folder / "logs").mkdir(parents=True)
    if missing:
        _execute(missing, plan, executor, jobs)
    done = [run for run in plan.runs if run.done]
    if done:
        from maze_gaze_train.sweeps.gather import as_text, gather

        console.print(as_text(gather(done, plan.folder)))
        console.print(f"Wrote {plan.folder / 'sweep.csv'} and {plan.folder / 'sweep.svg'}")
    return 0 if len(done) == len(plan.runs) else 1


def _execute(runs: list[Run], plan: Plan, executor: str, jobs: int | None) -> None:
    if executor == "slurm":
        from maze_gaze_train.sweeps.slurm import run_on_slurm

        ending = run_on_slurm(runs, plan)
    else:
        from maze_gaze_train.sweeps.local import run_here

        ending = run_here(runs, jobs)
    with closing(ending), progress_bar() as bar:
        failed = [run for run in bar.track(ending, len(runs), description="sweep") if not run.done]
    for run in failed:
        tail = run.log.read_text(encoding="utf-8").splitlines()[-_LOG_LINES:] if run.log.exists() else []
        console.print("\n    ".join([f"Failed: {run.point}. The end of {run.log}:", *tail]))


def main(argv: list[str]) -> int:
    return int(parse("sweep", run, argv))
