"""Give each core a batch of its own. On tensors this small, torch gains little by sharing one operation among cores."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import torch

from maze_gaze_env.support.threads import in_threads, usable_threads

_PIXELS_AT_ONCE = 50_000  # keeps a batch's work in the processor's cache: 32 mazes of the default size
_PIXELS_WORTH_SPLITTING = 15_000

_set_aside: dict[int, int] = {}  # torch's number of threads, by each thread that has lowered it


@contextmanager
def threads_kept_for_batches() -> Iterator[None]:
    """Between batches, torch runs on one thread. Its others would spin after each operation, and take our cores."""
    caller = threading.get_ident()
    is_outermost = caller not in _set_aside
    if is_outermost:
        _set_aside[caller] = _torch_threads()
    try:
        torch.set_num_threads(1)
        yield
    finally:
        torch.set_num_threads(_set_aside[caller] if is_outermost else 1)
        if is_outermost:
            del _set_aside[caller]


def _torch_threads() -> int:
    """Before any lowering. A new thread starts with whatever number was set last, on any other."""
    return max([*_set_aside.copy().values(), torch.get_num_threads()])


def in_torch_threads[Job, Result](work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """`work(job)` for each job, in order. The jobs that run at once divide torch's threads among them."""
    threads = _torch_threads()
    at_once = min(threads, usable_threads(), len(jobs))
    if at_once <= 1:
        return [work(job) for job in jobs]
    with_gradient = torch.is_grad_enabled()
    for_inference = torch.is_inference_mode_enabled()

    def as_the_caller_would(job: Job) -> Result:
        """torch keeps each of these settings for one thread."""
        torch.get_num_threads()  # a new thread takes the process's number on its first use, which must come first
        torch.set_num_threads(threads // at_once)
        with torch.inference_mode(for_inference), torch.set_grad_enabled(with_gradient):
            return work(job)

    with threads_kept_for_batches():
        return in_threads(as_the_caller_would, jobs, at_once)


def in_batches[Result](work: Callable[[slice], Result], n: int, pixels_each: int) -> list[Result]:
    """`work(rows)` for a few of n episodes at a time. The rows do not depend on the machine, so nor does rounding."""
    batches = 1
    if n * pixels_each >= _PIXELS_WORTH_SPLITTING:
        pairs_of_batches = math.ceil(n * pixels_each / _PIXELS_AT_ONCE / 2)
        batches = min(2 * pairs_of_batches, n)
    bounds = [n * i // batches for i in range(batches + 1)]
    return in_torch_threads(work, [slice(start, stop) for start, stop in pairwise(bounds)])
