"""A sweep on this machine."""

import multiprocessing
import os
from collections.abc import Iterator
from multiprocessing.connection import wait
from typing import Any

from maze_gaze_train.sweeps.job import THREAD_LIMITS, Job
from maze_gaze_train.sweeps.plan import Run

_GRACE_S = 5  # after Ctrl-C, for a job to end its update and save it


def run_here(runs: list[Run], jobs: int | None) -> Iterator[Run]:
    """Yield each run as it ends. The cores are shared out, and no job gets more than OMP_NUM_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    jobs, limit = min(jobs or cores, len(runs)), os.environ.get("OMP_NUM_THREADS", "")
    threads = max(1, min(cores // jobs, int(limit) if limit.isdigit() else cores))
    spawn = multiprocessing.get_context("spawn")  # a fork would hang torch
    waiting, running, environment = runs[::-1], dict[Any, tuple[Any, Run]](), dict(os.environ)
    os.environ.update(dict.fromkeys(THREAD_LIMITS, str(threads)))
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                run = waiting.pop()
                process = spawn.Process(target=Job(run, threads))
                process.start()
                running[process.sentinel] = process, run
            for sentinel in wait(list(running)):
                process, run = running.pop(sentinel)
                process.join()
                if process.exitcode:  # killed, as for memory, with no chance to say so
                    with run.log.open("a", encoding="utf-8") as log:
                        print(f"The process died with status {process.exitcode}.", file=log)
                yield run
    finally:
        for process, _ in running.values():
            process.join(_GRACE_S)
            process.terminate()
        os.environ.clear()
        os.environ.update(environment)
