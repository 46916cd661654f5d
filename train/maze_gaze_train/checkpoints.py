"""A run's state on disk, and stopping where it can be saved."""

import io
import pickle
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from maze_gaze_env.files import atomic, reading
from maze_gaze_train.trainer import Trainer

VERSION = 1


@dataclass
class Position:
    """How far a run has come."""

    iteration: int = 0
    seconds: float = 0.0  # spent on updates after the first, which compiles
    curve: tuple[dict[str, float], ...] = ()


def save(trainer: Trainer, at: Position, path: Path) -> None:
    with atomic(path, overwrite=True) as draft:
        state = {"position": asdict(at), "glimpses": trainer.glimpses, "trainer": trainer.state_dict()}
        torch.save({"version": VERSION, **state}, draft)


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
    """Ctrl-C only sets the event, so that an update can end and be saved. A second one interrupts as usual."""
    pressed, usual = threading.Event(), signal.default_int_handler
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is not usual:
        yield pressed
        return

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, usual)

    signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, usual)
