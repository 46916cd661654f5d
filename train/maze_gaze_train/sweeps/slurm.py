"""A sweep on a Slurm cluster."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Generator
from pathlib import Path
from typing import Any

import submitit
from more_itertools import chunked

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import write_bytes
from maze_gaze_train.support.environment import environment
from maze_gaze_train.sweeps.job import THREAD_LIMITS, Job
from maze_gaze_train.sweeps.plan import Plan, Run
from maze_gaze_train.sweeps.settings import Slurm

_MOST_REQUEUES = 100
_LONGEST_PAUSE_S = 30
_USUAL_ARRAY_LIMIT = 1001
_WAY_TO_THE_CLUSTER = ("SLURM_CONF", "SLURM_CLUSTERS", "SLURM_JWT")
_SBATCH_VARIABLES = {"time": "SBATCH_TIMELIMIT", "mem": "SBATCH_MEM_PER_NODE"}  # the others are named for their option


def run_on_slurm(runs: list[Run], plan: Plan) -> Generator[Run]:
    """Submit job arrays, and yield each run as it leaves the queue. A run still queued is not sent again."""
    if not (shutil.which("sbatch") and shutil.which("srun")):
        raise UserError("--executor slurm needs Slurm's sbatch and srun, and they are not both on the PATH")
    queued = _queue()
    unsent = [run for run in runs if _job_id(run) not in queued]
    if unsent:
        _submit(unsent, plan)

    waiting = {_job_id(run): run for run in runs}
    pause = 1.0
    while waiting:
        pause = min(1.1 * pause, _LONGEST_PAUSE_S)
        time.sleep(pause)
        for job in waiting.keys() - _queue():
            yield waiting.pop(job)


def _submit(runs: list[Run], plan: Plan) -> None:
    """In as many arrays as the cluster needs. Each waits for the one before, so that `at_once` holds for them all."""
    options = _sbatch_options(plan.slurm)
    # Not AutoExecutor, which would fall back to this machine without a word.
    executor = submitit.SlurmExecutor(plan.folder / "slurm", max_num_timeout=_MOST_REQUEUES)
    executor.update_parameters(**options)
    for some in chunked(runs, _largest_array()):
        try:
            with environment(dict.fromkeys(_overriding_variables(options))):
                jobs = executor.submit_array([Job(run, plan.slurm.cpus) for run in some])
        except submitit.core.utils.FailedJobError as error:
            cause = " ".join(str(error).split())
            raise UserError(f"Slurm refused the jobs: {cause} The same command sends only what is missing") from None
        for run, job in zip(some, jobs, strict=True):
            write_bytes(_ticket(run), job.job_id.encode(), overwrite=True)
        array = jobs[0].job_id.partition("_")[0]
        executor.update_parameters(dependency=f"afterany:{array}")


def _sbatch_options(slurm: Slurm) -> dict[str, Any]:
    options = {
        "job_name": "maze-gaze",
        "time": slurm.minutes,
        "cpus_per_task": slurm.cpus,
        "array_parallelism": slurm.at_once,
        "signal_delay_s": min(60, 15 * slurm.minutes),
        "setup": [f"export {name}={slurm.cpus}" for name in THREAD_LIMITS],
        "additional_parameters": {"requeue": True},  # some clusters requeue only a job that asks
        "partition": slurm.partition,
        "account": slurm.account,
        "qos": slurm.qos,
        "constraint": slurm.constraint,
        "gres": slurm.gres,
        "gpus_per_node": slurm.gpus,
    }
    if slurm.memory_gb:
        options["mem"] = f"{round(1024 * slurm.memory_gb)}M"
    return {name: value for name, value in options.items() if value}


def _overriding_variables(options: dict[str, Any]) -> list[str]:
    """Those that sbatch would prefer to our options, and those of any allocation that we are inside.

    submitit's `clean_env` would also hide the way to the cluster, and a default account.
    """
    ours = [_SBATCH_VARIABLES.get(option, f"SBATCH_{option.upper()}") for option in options]
    ours += ["SBATCH_NO_REQUEUE", "SBATCH_ARRAY_INX", "SBATCH_SIGNAL"]
    inherited = [name for name in os.environ if name.startswith(("SLURM_", "SLURMD_", "SRUN_", "SUBMITIT_"))]
    return [name for name in ours + inherited if not name.startswith(_WAY_TO_THE_CLUSTER)]


def _largest_array() -> int:
    limits = re.findall(r"(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)", _ask("scontrol", "show", "config"))
    return max(1, min(map(int, limits), default=_USUAL_ARRAY_LIMIT))


def _ticket(run: Run) -> Path:
    """Holds the id of the run's latest job."""
    return run.log.with_suffix(".job")


def _job_id(run: Run) -> str | None:
    return _ticket(run).read_text() if _ticket(run).exists() else None


def _queue() -> set[str]:
    """Our jobs that are pending or running. This asks squeue, since sacct needs accounting and some sites have none."""
    filters = [name for name in os.environ if name.startswith("SQUEUE_")]
    with environment(dict.fromkeys(filters)):
        return set(_ask("squeue", "--me", "--all", "--array", "--noheader", "--format=%i").split())


def _ask(*command: str) -> str:
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        raise OSError(
            f"{command[0]} failed: {answer.stderr.strip()}. Any jobs go on, and the same command picks them up"
        )
    return answer.stdout
