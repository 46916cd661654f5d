"""A run's state on disk, and stopping where it can be saved."""

import io
import pickle
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from maze_gaze_env.files import reading, write_bytes
from maze_gaze_train.signals import handled
from maze_gaze_train.trainer import Trainer

VERSION = 1


@dataclass
class Position:
    """How far a run has come."""

    iteration: int = 0
    seconds: float = 0.0  # spent on updates after the first, which compiles
    curve: tuple[dict[str, float], ...] = ()


def save(trainer: Trainer, at: Position, path: Path) -> None:
    state = {"position": asdict(at), "glimpses": trainer.glimpses, "trainer": trainer.state_dict()}
    content = io.BytesIO()  # torch would report a full disk as an error of its own
    torch.save({"version": VERSION, **state}, content)
    write_bytes(path, content.getvalue(), overwrite=True)


def restore(trainer: Trainer, path: Path) -> Position:
    content = io.BytesIO(path.read_bytes())  # so that a file that cannot be read is not taken for a damaged one
    try:
        state = torch.load(content, weights_only=True, map_location="cpu")
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, ValueError):
        raise ValueError(f"{path} is damaged or not a checkpoint: remove it to start the run again") from None
    with reading(path):
        if state["version"] > VERSION:
            raise ValueError("it was written by a newer maze-gaze")
        trainer.load_state_dict(state["trainer"])
        trainer.glimpses = state["glimpses"]
        return Position(**state["position"])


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
