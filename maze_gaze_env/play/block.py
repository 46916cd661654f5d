"""A block of trials: their order, and the record of those done."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from maze_gaze_env.mazes import Maze
from maze_gaze_env.scanpaths.trial import Trial
from maze_gaze_env.support.errors import UserError

if TYPE_CHECKING:
    from maze_gaze_env.play.saving import BlockFile

SESSIONS = Path("sessions")


class Block:
    """With a subject, each trial is saved to `folder` as it ends, and a block that was cut short resumes."""

    def __init__(
        self,
        order: Sequence[Maze],
        subject: str | None = None,
        folder: Path = SESSIONS,
        conditions: Mapping[str, Any] | None = None,
    ) -> None:
        self.order = list(order)
        self.subject = subject
        self.done: list[Trial] = []
        self.file: BlockFile | None = None
        if subject is None:
            return

        from maze_gaze_env.play import saving  # it needs the lab extra, which playing for fun does not

        if conditions is None:
            conditions = {}
        plan = {"subject": subject, **conditions, "order": [maze.digest for maze in order]}
        self.file = saving.BlockFile(subject_file(subject, folder), plan)
        self.done = self.file.earlier_trials()

    @property
    def finished(self) -> bool:
        return len(self.done) == len(self.order)

    @property
    def maze(self) -> Maze:
        """The current trial's."""
        return self.order[len(self.done)]

    @property
    def trial_number(self) -> int:
        """The current trial's, counting from 1."""
        return len(self.done) + 1

    def record(self, trial: Trial, detector: Mapping[str, Any]) -> None:
        """Add the current trial, under the block's own labels."""
        subject = "" if self.subject is None else self.subject
        labelled = trial._replace(subject=subject, trial=str(self.trial_number), stimulus=self.maze.digest)
        if self.file is not None:
            # The next maze is stored ahead of its trial, in case the next save is killed between its two files.
            shown_and_next = self.order[: self.trial_number + 1]
            self.file.save([*self.done, labelled], shown_and_next, detector)
        self.done.append(labelled)


def subject_file(subject: str, folder: Path) -> Path:
    if subject == "" or subject != subject.strip():
        raise UserError("a subject id must not be empty, or start or end with a space")
    return folder / f"{quote(subject, safe='')}.csv"
