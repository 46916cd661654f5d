"""Where runs are run. Each is a process of its own, so one that fails or is killed spares the others."""

import contextlib
import multiprocessing
import os
import shutil
import subprocess
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, replace
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from maze_gaze_env.files import write_document
from maze_gaze_train.sweeps.plan import Plan, Run

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "TORCHINDUCTOR_COMPILE_THREADS",
)
_MOST_REQUEUES = 100


@dataclass
class Job:
    """Train, from the checkpoint if there is one, then score."""

    run: Run
    threads: int

    def __call__(self) -> None:
        self.run.log.parent.mkdir(parents=True, exist_ok=True)
        with (
            self.run.log.open("a", buffering=1, encoding="utf-8") as log,
            contextlib.redirect_stdout(log),
            contextlib.redirect_stderr(log),
        ):
            print(time.strftime("%Y-%m-%d %H:%M:%S"), "starting", self.run.point)
            try:
                self._work()
            except Exception:
                traceback.print_exc()

    def _work(self) -> None:
        from maze_gaze_train import benchmark, train
        from maze_gaze_train.results import VERSION

        run, recipe = self.run, self.run.recipe
        agent = str(train(replace(recipe, threads=self.threads), run.folder, quiet=True)) if run.trains else recipe.name
        scoring: dict[str, Any] = vars(run.scoring)
        if not run.scoring.humans and recipe.size != 20:
            from maze_gaze_env import generate_mazes

            scoring = scoring | {"mazes": generate_mazes(200, seed=2**41, size=recipe.size)}
        results = benchmark(
            {recipe.name: agent}, fovea=recipe.eye, references=False, seed=recipe.seed * (not run.trains), **scoring
        )
        if error := results.agents[recipe.name].error:
            raise ValueError(error)
        write_document(run.results, "results", VERSION, results)

    def checkpoint(self) -> Any:
        """submitit calls this when Slurm pre-empts the job or its time runs out, and requeues what it returns."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def run_here(runs: list[Run], jobs: int | None) -> Iterator[Run]:
    """Yield each run as it ends. The cores are shared out, never oversubscribed."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    jobs = min(jobs or cores, len(runs))
    threads = max(1, cores // jobs)
    waiting, running = runs[::-1], dict[Any, tuple[Any, Run]]()
    before = dict(os.environ)
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, str(threads)))  # read by each child's libraries as they load
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                run = waiting.pop()
                process = multiprocessing.get_context("spawn").Process(
                    target=Job(run, threads)
                )  # a fork would hang torch
                process.start()
                running[process.sentinel] = process, run
            for sentinel in wait(list(running)):
                process, run = running.pop(sentinel)
                process.join()
                yield run
    finally:
        for process, _ in running.values():
            process.terminate()
        os.environ.clear()
        os.environ.update(before)


def run_on_slurm(runs: list[Run], plan: Plan) -> Iterator[Run]:
    """Submit one job array, and yield each run as it leaves the queue. A run still queued is not sent again."""
    import submitit

    if not shutil.which("sbatch"):
        raise ValueError("--executor slurm needs Slurm's sbatch, and it is not on the PATH")
    slurm, queued = plan.slurm, _queue()
    jobs = {run.folder: job for run in runs if _ticket(run).exists() and (job := _ticket(run).read_text()) in queued}
    if fresh := [run for run in runs if run.folder not in jobs]:
        # Not AutoExecutor, which would fall back to this machine without a word.
        executor = submitit.SlurmExecutor(plan.folder / "slurm", max_num_timeout=_MOST_REQUEUES)
        options = {"partition": slurm.partition, "account": slurm.account, "gpus_per_node": slurm.gpus}
        options |= {"mem": slurm.memory_gb and f"{round(1024 * slurm.memory_gb)}M"}  # type: ignore[dict-item]
        executor.update_parameters(
            job_name="maze-gaze",
            time=slurm.minutes,
            cpus_per_task=slurm.cpus,
            array_parallelism=slurm.at_once,
            signal_delay_s=min(60, 15 * slurm.minutes),
            setup=[f"export {name}={slurm.cpus}" for name in _THREAD_LIMITS],
            **{name: value for name, value in options.items() if value},
        )
        try:
            submitted = executor.submit_array([Job(run, slurm.cpus) for run in fresh])
        except submitit.core.utils.FailedJobError as error:
            raise ValueError(f"Slurm refused the jobs: {' '.join(str(error).split())}") from None
        for run, sent in zip(fresh, submitted, strict=True):
            jobs[run.folder] = sent.job_id
            _ticket(run).write_text(sent.job_id)

    pause, left = 1.0, list(runs)
    while left:
        time.sleep(pause := min(1.1 * pause, 30))
        queued = _queue()
        yield from (run for run in left if jobs[run.folder] not in queued)
        left = [run for run in left if jobs[run.folder] in queued]


def _ticket(run: Run) -> Path:
    return run.log.with_suffix(".job")


def _queue() -> set[str]:
    """Our jobs that are pending or running. This asks squeue, since sacct needs accounting and some sites have none."""
    listing = subprocess.run(["squeue", "--me", "--array", "--noheader", "--format=%i"], capture_output=True, text=True)
    if listing.returncode:
        raise OSError(f"squeue failed: {listing.stderr.strip()}. Any jobs go on, and the same command picks them up")
    return set(listing.stdout.split())
