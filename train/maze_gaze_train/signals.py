"""Handle a signal for a while, unless the program that called us has plans of its own for it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any


@contextmanager
def handled(number: int, handler: Any, instead_of: Any) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(number) is not instead_of:
        yield
        return
    signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, instead_of)


def sigterm_as_ctrl_c() -> AbstractContextManager[None]:
    """So that `kill` also saves checkpoints, stops a sweep's jobs and removes drafts."""
    return handled(signal.SIGTERM, signal.default_int_handler, instead_of=signal.SIG_DFL)
