"""Share work among the cores, on threads. It pays for work that lets go of the GIL, as kernels and torch do."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import Any

_MOST_THREADS = 8  # beyond this they mostly wait for the GIL

_limit: int | None = None


def limit_threads(threads: int) -> None:
    """From now on, this process uses no more."""
    global _limit
    _limit = threads


def usable_threads() -> int:
    """One for each core, or OMP_NUM_THREADS if that is less. A worker process leaves the other cores to its peers."""
    if multiprocessing.parent_process() is not None:
        return 1
    limits = [_MOST_THREADS, usable_cores()]
    if _limit is not None:
        limits.append(_limit)
    return within_omp_limit(min(limits))


def within_omp_limit(threads: int) -> int:
    """No more than OMP_NUM_THREADS, if that is set, and at least 1."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdecimal():
        threads = min(threads, int(limit))
    return max(threads, 1)


def in_threads[Job, Result](work: Callable[[Job], Result], jobs: Sequence[Job], threads: int) -> list[Result]:
    """`work(job)` for each job, in order, on this thread and `threads` − 1 helpers.

    Helpers take jobs from the back, and this thread from the front. It waits for no job that it could do itself.
    """
    if threads == 1:
        return [work(job) for job in jobs]
    try:
        offers = [_pool(threads - 1).submit(work, job) for job in reversed(jobs[1:])]
    except RuntimeError:  # the main thread has ended, and Python starts no new work in a pool
        return [work(job) for job in jobs]

    try:
        results = [work(jobs[0])]
        for job, offer in zip(jobs[1:], reversed(offers), strict=True):
            is_still_waiting = offer.cancel()
            results.append(work(job) if is_still_waiting else offer.result())
        return results
    except BaseException:  # after an error or Ctrl-C, no job may go on unseen
        wait([offer for offer in offers if not offer.cancel()])
        raise


def by_rows(kernel: Callable[..., None], batches: Sequence[Any], rest: Sequence[Any], least: int) -> None:
    """`kernel(*batches, *rest)`, with the batches' rows shared out. A thread is not worth waking for under `least`."""
    n = len(batches[0])
    if n < 2 * least:
        kernel(*batches, *rest)
        return
    threads = min(usable_threads(), n // least)
    head_start = least  # about as many rows as this thread does while the others wake
    ends = [head_start + (n - head_start) * (i + 1) // threads for i in range(threads)]
    jobs = [[batch[start:end] for batch in batches] for start, end in pairwise([0, *ends])]
    in_threads(lambda parts: kernel(*parts, *rest), jobs, threads)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # a cluster's job may have only some of the machine's
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _pool(helpers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(helpers, thread_name_prefix="maze-gaze")


if hasattr(os, "register_at_fork"):  # a forked process has none of the pool's threads
    os.register_at_fork(after_in_child=lambda: limit_threads(1))
