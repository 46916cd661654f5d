"""A block of trials: their order, and the record of those done."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from maze_gaze_env.mazes import Maze
from maze_gaze_env.scanpaths import Scanpaths, Trial, read_scanpaths, write_scanpaths
from maze_gaze_env.scanpaths.storage import check_scanpaths_output, companion, read_about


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
        self.path = None if subject is None else folder / f"{quote(subject, safe='')}.csv"
        self.plan = {"subject": subject, **(conditions or {}), "order": [maze.digest for maze in order]}
        if subject is not None and (not subject or subject != subject.strip()):
            raise ValueError("a subject id must not be empty, or start or end with a space")
        if self.path and companion(self.path).exists():
            if read_about(self.path)["notes"].get("block") != self.plan:
                raise FileExistsError(
                    f"{self.path} holds another block: resume with its settings, or choose another --out"
                )
            self.done = list(read_scanpaths(self.path)) if self.path.exists() else []
        elif self.path:
            check_scanpaths_output(self.path)

    @property
    def finished(self) -> bool:
        return len(self.done) == len(self.order)

    @property
    def maze(self) -> Maze:
        return self.order[len(self.done)]

    def record(self, trial: Trial, detector: dict[str, Any]) -> None:
        """Add the current trial, under the block's own labels."""
        number = str(len(self.done) + 1)
        self.done.append(trial._replace(subject=self.subject or "", trial=number, stimulus=self.maze.digest))
        if self.path:
            mazes = {maze.digest: maze for maze in self.order[: len(self.done)]}
            scanpaths = Scanpaths.from_trials(
                self.done, device="mouse", detector=detector, mazes=mazes, notes={"block": self.plan}
            )
            write_scanpaths(scanpaths, self.path, overwrite=True)
