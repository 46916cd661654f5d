"""What every trainer shares: a run folder, a budget, a progress bar, curves, checkpoints and resuming."""

import math
import time
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import torch

from maze_gaze_agents.core.cards import Spent
from maze_gaze_agents.core.storage import is_finished, save_agent
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike, claim, write_document
from maze_gaze_env.support.threads import limit_threads
from maze_gaze_train.support.console import console, progress_bar
from maze_gaze_train.support.signals import deferred_interrupt
from maze_gaze_train.training import checkpoints, identity
from maze_gaze_train.training.board import Board
from maze_gaze_train.training.checkpoints import Position
from maze_gaze_train.training.inputs import Inputs
from maze_gaze_train.training.probe import probe
from maze_gaze_train.training.recipe import Recipe
from maze_gaze_train.training.trainer import Trainer

CHECKPOINT = "checkpoint.pt"
CURVE = "curve.json"
CURVE_VERSION = 1
_REPORT_EVERY = 20  # iterations: reading a figure makes a GPU wait
_PROBES = 10


class Diverged(UserError):
    """Training has stopped making sense."""


def train(recipe: Recipe, folder: PathLike, *, quiet: bool = False) -> Path:
    """Train into `folder`, which `load_agent` then takes. The same call resumes an unfinished run."""
    folder = Path(folder)
    inputs = Inputs().of(recipe)
    identity.check_folder(folder, recipe, inputs)
    if is_finished(folder):
        return folder

    if recipe.threads is not None:
        torch.set_num_threads(recipe.threads)
        limit_threads(recipe.threads)
    torch.manual_seed(recipe.seed)
    trainer = recipe.trainer()

    with claim(folder):
        identity.check_folder(folder, recipe, inputs)  # another run may have begun there meanwhile
        if not (folder / identity.FILE).exists():
            identity.write_identity(folder, identity.Identity(recipe.to_json(), inputs))
        run = _Run(recipe, trainer, folder)
        run.spend_budget(quiet)
        run.save_result()
    return folder


class _Run:
    def __init__(self, recipe: Recipe, trainer: Trainer, folder: Path) -> None:
        self.recipe = recipe
        self.trainer = trainer
        self.folder = folder
        self.position = Position()
        if (folder / CHECKPOINT).exists():
            self.position = checkpoints.restore(trainer, folder / CHECKPOINT)
            console.print(f"{folder}: resuming from iteration {self.position.iteration:,}")
        self.board = Board(folder / "tensorboard", first_iteration=self.position.iteration + 1)
        self._is_warm = False

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        if self.trainer.has_converged():
            return 1
        if self.recipe.minutes is None:
            return self.position.iteration / self.recipe.iterations
        return min(self.position.seconds / (60 * self.recipe.minutes), 1)

    def spend_budget(self, quiet: bool) -> None:
        with progress_bar(quiet) as bar, deferred_interrupt() as interrupt:
            task = bar.add_task(self.recipe.name, total=1)
            last_saved = time.monotonic()
            while self.progress < 1:
                probes_before = int(self.progress * _PROBES)
                self._update()

                stopping = interrupt.is_set()
                overdue = time.monotonic() - last_saved > self.recipe.checkpoint_seconds
                saving = stopping or overdue or self.progress == 1
                if saving or self.position.iteration % _REPORT_EVERY == 0:
                    bar.update(task, completed=self.progress, note=self._report())
                if self.recipe.probe and int(self.progress * _PROBES) > probes_before:
                    self._add_to_curve()
                if saving:
                    checkpoints.save(self.trainer, self.position, self.folder / CHECKPOINT)
                    last_saved = time.monotonic()
                if stopping:
                    raise KeyboardInterrupt
        self.trainer.finish()

    def save_result(self) -> None:
        write_document(self.folder / CURVE, "curve", CURVE_VERSION, {"points": self.position.curve}, overwrite=True)
        minutes = round(self.position.seconds / 60, 2)
        spent = Spent(self.position.iteration, self.trainer.glimpses, minutes, torch.get_num_threads())
        card = replace(self.trainer.card(), settings=self.recipe.to_json(), spent=spent, maze_gaze=version("maze-gaze"))
        mazes = self.recipe.given_mazes()
        if mazes is not None:
            card = replace(card, trained_on=sorted({*card.trained_on, *(maze.digest for maze in mazes)}))
        save_agent(self.folder, card, self.trainer.weights())

    def _update(self) -> None:
        start = time.perf_counter()
        self.trainer.step(self.position.iteration, self.progress)
        if self._is_warm:  # the first update may compile
            self.position.seconds += time.perf_counter() - start
        self._is_warm = True
        self.position.iteration += 1

    def _report(self) -> str:
        """Check the trainer's figures and weights, put the figures on the board, and return them as text."""
        figures = self.trainer.figures()
        figures_are_finite = all(math.isfinite(value) for value in figures.values())
        weights_are_finite = all(weight.isfinite().all() for weight in self.trainer.weights().values())
        if not (figures_are_finite and weights_are_finite):
            message = f"training diverged by iteration {self.position.iteration}. "
            if (self.folder / CHECKPOINT).exists():
                message += f"The last good checkpoint is kept in {self.folder}. "
            raise Diverged(message + "Try a lower --learning-rate")
        self.board.add_scalars(figures, self.position.iteration)
        return "  ".join(f"{name} {value:.3g}" for name, value in figures.items())

    def _add_to_curve(self) -> None:
        position = self.position
        spent = {"iteration": position.iteration, "glimpses": self.trainer.glimpses, "minutes": position.seconds / 60}
        scores = probe(self.trainer.agent(), self.recipe, position.iteration, self.board)
        position.curve = (*position.curve, spent | scores)
