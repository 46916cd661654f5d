"""A sweep on this machine."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Generator
from multiprocessing.connection import wait
from typing import Any

from maze_gaze_train.signals import sigterm_as_ctrl_c
from maze_gaze_train.sweeps.job import THREAD_LIMITS, Job, RunFailed
from maze_gaze_train.sweeps.plan import Run

_GRACE_S = 20  # for the jobs to end their updates and save them, once told to stop


def run_here(runs: list[Run], jobs: int | None) -> Generator[Run, None, None]:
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
                process = spawn.Process(target=_work, args=[Job(run, threads)])
                process.start()
                running[process.sentinel] = process, run
            for sentinel in wait(list(running)):
                process, run = running.pop(sentinel)
                process.join()
                if process.exitcode not in (0, 1):  # killed, as for memory, with no chance to say so
                    with run.log.open("a", encoding="utf-8") as log:
                        print(f"The process died with status {process.exitcode}.", file=log)
                yield run
    finally:
        _stop([process for process, _ in running.values()])
        os.environ.clear()
        os.environ.update(environment)


def _work(job: Job) -> None:
    with sigterm_as_ctrl_c():
        threading.Thread(target=_stop_with_the_sweep, daemon=True).start()
        try:
            job()
        except (RunFailed, KeyboardInterrupt):
            sys.exit(1)
        except OSError as error:  # the log itself cannot be written
            sys.exit(str(error))


def _stop_with_the_sweep() -> None:
    """A sweep that is killed outright has no chance to stop its jobs."""
    sweep = multiprocessing.parent_process()
    assert sweep is not None
    sweep.join()
    signal.raise_signal(signal.SIGTERM)


def _stop(processes: list[Any]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _GRACE_S
    for process in processes:
        process.join(max(0, deadline - time.monotonic()))
        process.kill()
        process.join()
