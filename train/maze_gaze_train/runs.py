"""What every trainer shares: a run folder, a budget, a progress bar, curves, checkpoints and resuming."""

import time
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from maze_gaze_agents.allocator import keep_freed_memory
from maze_gaze_agents.storage import is_finished, save_agent
from maze_gaze_env.files import PathLike, check_output, claim, read_document, reading, write_document
from maze_gaze_train import checkpoints
from maze_gaze_train.board import Board
from maze_gaze_train.checkpoints import Position
from maze_gaze_train.console import console, progress_bar
from maze_gaze_train.inputs import inputs_of
from maze_gaze_train.probe import probe
from maze_gaze_train.recipes import Recipe
from maze_gaze_train.trainer import Trainer

VERSION = 1
SETTINGS, CHECKPOINT, CURVE = "run.json", "checkpoint.pt", "curve.json"
_REPORT_EVERY = 20  # iterations: reading a figure makes a GPU wait
_PROBES = 10
_IDLE_BY_THEIR_OWN_VALUE = {"first_size", "first_noise"}  # so the run that is held may have used them


class Diverged(ValueError):
    """Training has stopped making sense."""


def train(recipe: Recipe, folder: PathLike, *, quiet: bool = False) -> Path:
    """Train into `folder`, which `load_agent` then takes. The same call resumes an unfinished run."""
    folder = Path(folder)
    identity = {"settings": recipe.to_json(), "inputs": inputs_of(recipe)}
    _check_folder(folder, recipe, identity)
    if is_finished(folder):
        return folder
    if recipe.threads:
        torch.set_num_threads(recipe.threads)
    keep_freed_memory()
    torch.manual_seed(recipe.seed)
    trainer = recipe.trainer()
    with claim(folder):
        _check_folder(folder, recipe, identity)  # another run may have begun there meanwhile
        if not (folder / SETTINGS).exists():
            write_document(folder / SETTINGS, "run", VERSION, identity)
        _train(recipe, trainer, folder, quiet)
    return folder


def _train(recipe: Recipe, trainer: Trainer, folder: Path, quiet: bool) -> None:
    at = checkpoints.restore(trainer, folder / CHECKPOINT) if (folder / CHECKPOINT).exists() else Position()
    if at.iteration:
        console.print(f"{folder}: resuming from iteration {at.iteration:,}")

    _run(recipe, trainer, at, folder, quiet)
    trainer.finish()

    card, weights = trainer.export()
    spent = {"iterations": at.iteration, "glimpses": trainer.glimpses, "minutes": round(at.seconds / 60, 2)}
    spent |= {"threads": torch.get_num_threads()}
    write_document(folder / CURVE, "curve", VERSION, {"points": at.curve}, overwrite=True)
    made = {"settings": recipe.to_json(), "spent": spent, "maze_gaze": version("maze-gaze")}
    save_agent(folder, {"fovea": recipe.eye.to_json(), **made, **card}, weights)


def _run(recipe: Recipe, trainer: Trainer, at: Position, folder: Path, quiet: bool) -> None:
    board = Board(folder / "tensorboard", at.iteration + 1)
    with progress_bar(quiet) as bar, checkpoints.deferred_interrupt() as interrupt:
        task, saved = bar.add_task(recipe.name, total=1), time.monotonic()
        for before, now in _updates(recipe, trainer, at):
            stopping = interrupt.is_set()
            due = stopping or now >= 1 or time.monotonic() - saved > recipe.checkpoint_seconds
            if due or at.iteration % _REPORT_EVERY == 0:
                figures = trainer.figures()
                _check_finite(trainer, figures, at, folder)
                board.add_scalars(figures, at.iteration)
                bar.update(task, completed=now, note="  ".join(f"{k} {v:.3g}" for k, v in figures.items()))
            if recipe.probe and int(min(now, 1) * _PROBES) > int(before * _PROBES):
                spent = {"iteration": at.iteration, "glimpses": trainer.glimpses, "minutes": at.seconds / 60}
                at.curve += (spent | probe(trainer.agent(), recipe, at.iteration, board),)
            if due:
                checkpoints.save(trainer, at, folder / CHECKPOINT)
                saved = time.monotonic()
            if stopping:
                raise KeyboardInterrupt


def _updates(recipe: Recipe, trainer: Trainer, at: Position) -> Iterator[tuple[float, float]]:
    """Spend the budget. Yields the progress before and after each update."""

    def progress() -> float:
        return at.seconds / (60 * recipe.minutes) if recipe.minutes else at.iteration / recipe.iterations

    warm = False
    while (before := progress()) < 1:
        start = time.perf_counter()
        trainer.step(at.iteration, before)
        at.seconds += (time.perf_counter() - start) * warm
        at.iteration, warm = at.iteration + 1, True
        yield before, progress()


def _check_folder(folder: Path, recipe: Recipe, identity: dict[str, Any]) -> None:
    """`folder` must be empty, or hold this very run. Anything else there is left alone."""
    if not (folder / SETTINGS).exists():
        check_output(folder)
        return
    held = read_document(folder / SETTINGS, "run", VERSION)
    unimportant = [*recipe.INCIDENTAL, *recipe.idle_settings().keys() - _IDLE_BY_THEIR_OWN_VALUE]
    with reading(folder / SETTINGS):
        changed = [
            f"{name} was {value!r}"
            for part, asked in identity.items()
            for name, value in held.get(part, {}).items()
            if value != asked.get(name, value) and name not in unimportant
        ]
    if changed:
        raise FileExistsError(f"{folder} holds a run with other settings ({', '.join(changed)}): give another --out")


def _check_finite(trainer: Trainer, figures: dict[str, float], at: Position, folder: Path) -> None:
    tensors = [torch.tensor(list(figures.values())), *trainer.export()[1].values()]
    if not all(tensor.isfinite().all() for tensor in tensors):
        kept = f"The last good checkpoint is kept in {folder}. " if (folder / CHECKPOINT).exists() else ""
        raise Diverged(f"training diverged by iteration {at.iteration}. {kept}Try a lower --learning-rate")
