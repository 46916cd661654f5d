"""A run's state on disk."""

import io
import pickle
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import reading, write_bytes
from maze_gaze_train.training.trainer import Trainer

VERSION = 2


@dataclass
class Position:
    """How far a run has come."""

    iteration: int = 0
    seconds: float = 0.0  # spent on updates after the first, which compiles
    curve: tuple[dict[str, float], ...] = ()


def save(trainer: Trainer, position: Position, path: Path) -> None:
    state = {"position": asdict(position), "glimpses": trainer.glimpses, "trainer": trainer.state_dict()}
    content = io.BytesIO()  # torch would report a full disk as an error of its own
    torch.save({"version": VERSION, **state}, content)
    write_bytes(path, content.getvalue(), overwrite=True)


def restore(trainer: Trainer, path: Path) -> Position:
    content = io.BytesIO(path.read_bytes())  # so that a file that cannot be read is not taken for a damaged one
    try:
        state = torch.load(content, weights_only=True, map_location="cpu")
    except pickle.UnpicklingError, RuntimeError, EOFError, OSError, ValueError:
        raise UserError(f"{path} is damaged or not a checkpoint: remove it to start the run again") from None
    with reading(path):
        if state["version"] > VERSION:
            raise UserError("it was written by a newer maze-gaze")
        trainer.load_state_dict(state["trainer"])
        trainer.glimpses = state["glimpses"]
        return Position(**state["position"])
