"""A sweep on a Slurm cluster."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import submitit

from maze_gaze_train.sweeps.job import THREAD_LIMITS, Job
from maze_gaze_train.sweeps.plan import Plan, Run

_MOST_REQUEUES = 100
_LONGEST_PAUSE_S = 30


def run_on_slurm(runs: list[Run], plan: Plan) -> Iterator[Run]:
    """Submit one job array, and yield each run as it leaves the queue. A run still queued is not sent again."""
    if not shutil.which("sbatch"):
        raise ValueError("--executor slurm needs Slurm's sbatch, and it is not on the PATH")
    queued = _queue()
    if fresh := [run for run in runs if not (_ticket(run).exists() and _ticket(run).read_text() in queued)]:
        _submit(fresh, plan)
    waiting, pause = {_ticket(run).read_text(): run for run in runs}, 1.0
    while waiting:
        time.sleep(pause := min(1.1 * pause, _LONGEST_PAUSE_S))
        for job in waiting.keys() - _queue():
            yield waiting.pop(job)


def _submit(runs: list[Run], plan: Plan) -> None:
    slurm = plan.slurm
    optional: dict[str, Any] = {
        "partition": slurm.partition,
        "account": slurm.account,
        "gpus_per_node": slurm.gpus,
        "mem": slurm.memory_gb and f"{round(1024 * slurm.memory_gb)}M",
    }
    # Not AutoExecutor, which would fall back to this machine without a word.
    executor = submitit.SlurmExecutor(plan.folder / "slurm", max_num_timeout=_MOST_REQUEUES)
    executor.update_parameters(
        job_name="maze-gaze",
        time=slurm.minutes,
        cpus_per_task=slurm.cpus,
        array_parallelism=slurm.at_once,
        signal_delay_s=min(60, 15 * slurm.minutes),
        setup=[f"export {name}={slurm.cpus}" for name in THREAD_LIMITS],
        **{name: value for name, value in optional.items() if value},
    )
    try:
        jobs = executor.submit_array([Job(run, slurm.cpus) for run in runs])
    except submitit.core.utils.FailedJobError as error:
        raise ValueError(f"Slurm refused the jobs: {' '.join(str(error).split())}") from None
    for run, job in zip(runs, jobs, strict=True):
        _ticket(run).write_text(job.job_id)


def _ticket(run: Run) -> Path:
    """Holds the id of the run's latest job."""
    return run.log.with_suffix(".job")


def _queue() -> set[str]:
    """Our jobs that are pending or running. This asks squeue, since sacct needs accounting and some sites have none."""
    listing = subprocess.run(["squeue", "--me", "--array", "--noheader", "--format=%i"], capture_output=True, text=True)
    if listing.returncode:
        raise OSError(f"squeue failed: {listing.stderr.strip()}. Any jobs go on, and the same command picks them up")
    return set(listing.stdout.split())
