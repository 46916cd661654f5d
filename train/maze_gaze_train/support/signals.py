"""Handle a signal for a while, unless the program that called us has plans of its own for it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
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


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """A signal that would interrupt only sets the event, so that an update can end and be saved."""
    asked_to_stop = threading.Event()

    def note(number: int, _: object) -> None:
        asked_to_stop.set()
        if number == signal.SIGINT:  # a second Ctrl-C interrupts at once
            signal.signal(signal.SIGINT, signal.default_int_handler)

    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.enter_context(handled(number, note, instead_of=signal.default_int_handler))
        yield asked_to_stop
