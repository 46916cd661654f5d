"""A block of trials: their order, and the record of those done."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from maze_gaze_env.mazes import Maze
from maze_gaze_env.scanpaths import Scanpaths, Trial, read_scanpaths, write_scanpaths
from maze_gaze_env.scanpaths.storage import check_scanpaths_output, companion, read_about
from maze_gaze_env.support.errors import AlreadyExists, UserError
from maze_gaze_env.support.files import claim


class Block:
    """With a subject, each trial is saved to `folder` as it ends, and a block that was cut short resumes."""

    def __init__(
        self,
        order: Sequence[Maze],
        subject: str | None = None,
        folder: Path = Path("sessions"),
        conditions: dict[str, Any] | None = None,
    ) -> None:
        self.order, self.subject, self.done = list(order), subject, list[Trial]()
        self.path = None if subject is None else subject_file(subject, folder)
        self.plan = {"subject": subject, **(conditions or {}), "order": [maze.digest for maze in order]}
        if subject is not None and (not subject or subject != subject.strip()):
            raise UserError("a subject id must not be empty, or start or end with a space")
        self._stamp: int | None = None
        if self.path:
            self.done = self._saved(self.path)

    @property
    def finished(self) -> bool:
        return len(self.done) == len(self.order)

    @property
    def maze(self) -> Maze:
        return self.order[len(self.done)]

    def record(self, trial: Trial, detector: dict[str, Any]) -> None:
        """Add the current trial, under the block's own labels."""
        number = str(len(self.done) + 1)
        trial = trial._replace(subject=self.subject or "", trial=number, stimulus=self.maze.digest)
        if self.path:
            self._save(self.path, trial, detector)
        self.done.append(trial)

    def _save(self, path: Path, trial: Trial, detector: dict[str, Any]) -> None:
        # The next maze is stored ahead of its trial, in case the next save is killed between its two files.
        mazes = {maze.digest: maze for maze in self.order[: len(self.done) + 2]}
        scanpaths = Scanpaths.from_trials(
            [*self.done, trial], device="mouse", detector=detector, mazes=mazes, notes={"block": self.plan}
        )
        with claim(path):
            if _stamp(path) != self._stamp:
                raise AlreadyExists(f"{path} has changed since this block began: is {self.subject} playing twice?")
            write_scanpaths(scanpaths, path, overwrite=True)
            self._stamp = _stamp(path)

    def _saved(self, path: Path) -> list[Trial]:
        """The trials that an earlier sitting of this block left."""
        self._stamp = _stamp(path)
        if not companion(path).exists():
            check_scanpaths_output(path)
            return []
        if read_about(path)["notes"].get("block") != self.plan:
            raise AlreadyExists(f"{path} holds another block: resume with its settings, or choose another --out")
        return list(read_scanpaths(path)) if path.exists() else []


def subject_file(subject: str, folder: Path) -> Path:
    return folder / f"{quote(subject, safe='')}.csv"


def _stamp(path: Path) -> int | None:
    """The table's size, which every trial adds to."""
    return path.stat().st_size if path.exists() else None
