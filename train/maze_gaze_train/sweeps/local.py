"""A sweep on this machine."""

import multiprocessing
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Generator
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from maze_gaze_env.support.threads import usable_cores, within_omp_limit
from maze_gaze_train.support.environment import environment
from maze_gaze_train.support.signals import sigterm_as_ctrl_c
from maze_gaze_train.sweeps.job import THREAD_LIMITS, Job, RunFailed
from maze_gaze_train.sweeps.plan import Run

_GRACE_S = 20  # for the jobs to end their updates and save them, once told to stop


def run_here(runs: list[Run], jobs: int | None) -> Generator[Run]:
    """Yield each run as it ends. By default there is a job for each core."""
    cores = usable_cores()
    jobs = min(cores if jobs is None else jobs, len(runs))
    threads = within_omp_limit(cores // jobs)
    spawn = multiprocessing.get_context("spawn")  # a fork would hang torch

    waiting = deque(runs)
    running: dict[BaseProcess, Run] = {}
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                run = waiting.popleft()
                started = spawn.Process(target=_work, args=[Job(run, threads)])
                running[started] = run
                with environment(dict.fromkeys(THREAD_LIMITS, str(threads))):
                    started.start()
            wait([process.sentinel for process in running])
            for ended in [process for process in running if not process.is_alive()]:
                run = running.pop(ended)
                _note_sudden_death(ended, run)
                yield run
    finally:
        _stop([process for process in running if process.is_alive()])


def _note_sudden_death(process: BaseProcess, run: Run) -> None:
    """A job that is killed, as for memory, has no chance to say so."""
    if process.exitcode not in (0, 1):
        with run.log.open("a", encoding="utf-8") as log:
            print(f"The process died with status {process.exitcode}.", file=log)


def _work(job: Job) -> None:
    with sigterm_as_ctrl_c():
        threading.Thread(target=_stop_with_the_sweep, daemon=True).start()
        try:
            job()
        except RunFailed, KeyboardInterrupt:
            sys.exit(1)
        except OSError as error:  # the log itself cannot be written
            sys.exit(str(error))


def _stop_with_the_sweep() -> None:
    """A sweep that is killed outright has no chance to stop its jobs."""
    sweep = multiprocessing.parent_process()
    assert sweep is not None
    sweep.join()
    signal.raise_signal(signal.SIGTERM)


def _stop(processes: list[BaseProcess]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _GRACE_S
    for process in processes:
        process.join(max(0, deadline - time.monotonic()))
        process.kill()
        process.join()
