"""What every trainer shares: a run folder, a budget, a progress bar, curves, checkpoints and resuming."""

import pickle
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

import torch
from torch.utils.tensorboard import SummaryWriter

from maze_gaze_agents.allocator import keep_freed_memory
from maze_gaze_agents.storage import CARD, read_card, save_agent
from maze_gaze_env.files import PathLike, atomic, read_document, refuse_existing, write_document
from maze_gaze_train.console import console, progress_bar
from maze_gaze_train.recipes import Recipe

VERSION = 1
SETTINGS, CHECKPOINT, CURVE = "run.json", "checkpoint.pt", "curve.json"
_REPORT_EVERY = 20  # iterations: reading a figure makes a GPU wait
_PICTURES = 10


class Trainer(Protocol):
    """One method of training. Its randomness depends on the seed and the iteration alone."""

    glimpses: int  # environment steps, or their like, used so far

    def step(self, iteration: int, progress: float) -> None:
        """One update, `progress` (0 to 1) of the way through the budget."""

    def figures(self) -> dict[str, float]:
        """Running figures for the progress bar and the curves."""

    def state_dict(self) -> dict[str, Any]:
        """Tensors and plain Python values, from which training goes on exactly."""

    def load_state_dict(self, state: dict[str, Any]) -> None: ...

    def agent(self) -> Any:
        """The agent as it stands."""

    def export(self) -> tuple[dict[str, Any], Mapping[str, torch.Tensor]]:
        """The agent's card and weights."""


class Diverged(ValueError):
    """Training has stopped making sense."""


@dataclass
class _Position:
    iteration: int = 0
    seconds: float = 0.0  # spent on updates after the first, which compiles
    curve: tuple[dict[str, float], ...] = ()


def train(recipe: Recipe, folder: PathLike, *, quiet: bool = False) -> Path:
    """Train into `folder`, which `load_agent` then takes. The same call resumes an unfinished run."""
    folder = Path(folder)
    resumed = _check_folder(recipe, folder)
    if (folder / CARD).exists():
        read_card(folder)
        return folder
    if recipe.threads:
        torch.set_num_threads(recipe.threads)
    keep_freed_memory()
    torch.manual_seed(recipe.seed)
    trainer = recipe.trainer()
    if not resumed:
        write_document(folder / SETTINGS, "run", VERSION, {"settings": recipe.to_json()})
    at = _restore(trainer, folder / CHECKPOINT) if (folder / CHECKPOINT).exists() else _Position()
    if at.iteration:
        console.print(f"{folder}: resuming from iteration {at.iteration:,}")

    with SummaryWriter(folder / "tensorboard", purge_step=at.iteration + 1) as board, progress_bar(quiet) as bar:
        task, saved = bar.add_task(recipe.name, total=1), time.monotonic()
        for before, now in _updates(recipe, trainer, at):
            due = now >= 1 or time.monotonic() - saved > recipe.checkpoint_seconds
            if due or at.iteration % _REPORT_EVERY == 0:
                figures = trainer.figures()
                _check_finite(trainer, figures, at, folder)
                for name, value in figures.items():
                    board.add_scalar(name, value, at.iteration)
                bar.update(task, completed=now, note="  ".join(f"{k} {v:.3g}" for k, v in figures.items()))
            if recipe.probe and int(min(now, 1) * _PICTURES) > int(before * _PICTURES):
                at.curve += (_probe(recipe, trainer, at, board),)
            if due:
                _save(trainer, at, folder / CHECKPOINT)
                saved = time.monotonic()

    card, weights = trainer.export()
    spent = {"iterations": at.iteration, "glimpses": trainer.glimpses, "minutes": round(at.seconds / 60, 2)}
    spent |= {"threads": torch.get_num_threads()}
    write_document(folder / CURVE, "curve", VERSION, {"points": at.curve}, overwrite=True)
    made = {"settings": recipe.to_json(), "spent": spent, "maze_gaze": version("maze-gaze")}
    save_agent(folder, {"fovea": recipe.eye.to_json(), **made, **card}, weights)
    return folder


def _updates(recipe: Recipe, trainer: Trainer, at: _Position) -> Iterator[tuple[float, float]]:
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


def _check_folder(recipe: Recipe, folder: Path) -> bool:
    """Whether `folder` holds this very run. Anything else there is left alone."""
    if not (folder / SETTINGS).exists():
        refuse_existing(folder)
        return False
    old, new = read_document(folder / SETTINGS, "run", VERSION)["settings"], recipe.to_json()
    changed = [f"{k} was {old[k]!r}" for k in new if k in old and old[k] != new[k] and k not in recipe.INCIDENTAL]
    if changed:
        raise FileExistsError(f"{folder} holds a run with other settings ({', '.join(changed)}): give another --out")
    return True


def _check_finite(trainer: Trainer, figures: dict[str, float], at: _Position, folder: Path) -> None:
    tensors = [torch.tensor(list(figures.values())), *trainer.export()[1].values()]
    if not all(tensor.isfinite().all() for tensor in tensors):
        kept = f"The last good checkpoint is kept in {folder}. " if (folder / CHECKPOINT).exists() else ""
        raise Diverged(f"training diverged by iteration {at.iteration}. {kept}Try a lower --learning-rate")


def _probe(recipe: Recipe, trainer: Trainer, at: _Position, board: SummaryWriter) -> dict[str, float]:
    """Score the agent through the environment on fresh mazes, and draw a few of its scanpaths."""
    from maze_gaze_env import generate_mazes
    from maze_gaze_train.report.figures import scanpath_figure
    from maze_gaze_train.rollout import rollout

    mazes = generate_mazes(recipe.probe, seed=2**40, size=recipe.size)
    episodes = rollout(trainer.agent(), mazes, recipe.eye)
    scores = {name: float(values.mean()) for name, values in episodes.task_scores().items()}
    for name, value in scores.items():
        board.add_scalar(f"probe/{name}", value, at.iteration)
    board.add_figure(
        "scanpaths", scanpath_figure(list(mazes[:4]), {recipe.name: list(episodes.gaze[:4])}), at.iteration, close=False
    )
    return {"iteration": at.iteration, "glimpses": trainer.glimpses, "minutes": at.seconds / 60, **scores}


def _save(trainer: Trainer, at: _Position, path: Path) -> None:
    with atomic(path, overwrite=True) as draft:
        state = {"position": asdict(at), "glimpses": trainer.glimpses, "trainer": trainer.state_dict()}
        torch.save({"version": VERSION, **state}, draft)


def _restore(trainer: Trainer, path: Path) -> _Position:
    try:
        state = torch.load(path, weights_only=True, map_location="cpu")
        if state["version"] > VERSION:
            raise ValueError(f"{path} was written by a newer maze-gaze")
        trainer.load_state_dict(state["trainer"])
        trainer.glimpses = state["glimpses"]
        return _Position(**state["position"])
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, OSError):
        raise ValueError(f"{path} is damaged or not a checkpoint: remove it to start the run again") from None
