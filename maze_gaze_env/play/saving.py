"""The file that a subject's block is saved in, and resumes from."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from maze_gaze_env.mazes import Maze
from maze_gaze_env.scanpaths import Scanpaths, Trial, read_scanpaths, write_scanpaths
from maze_gaze_env.scanpaths.storage import check_scanpaths_output, companion, read_about
from maze_gaze_env.support.errors import AlreadyExists
from maze_gaze_env.support.files import claim


class BlockFile:
    """`plan` is the block's subject, conditions and order. A file is resumed only under the plan that began it."""

    def __init__(self, path: Path, plan: Mapping[str, Any]) -> None:
        self.path = path
        self.plan = plan
        self._known_size = self._size()

    def earlier_trials(self) -> list[Trial]:
        """Those that an earlier sitting of this block left."""
        if not companion(self.path).exists():
            check_scanpaths_output(self.path)
            return []
        notes = read_about(self.path)["notes"]
        if not isinstance(notes, Mapping) or notes.get("block") != self.plan:
            raise AlreadyExists(f"{self.path} holds another block: resume with its settings, or choose another --out")
        if not self.path.exists():  # the first save was killed between its two files
            return []
        return list(read_scanpaths(self.path))

    def save(self, trials: Sequence[Trial], mazes: Sequence[Maze], detector: Mapping[str, Any]) -> None:
        scanpaths = Scanpaths.from_trials(
            trials,
            device="mouse",
            detector=detector,
            mazes={maze.digest: maze for maze in mazes},
            notes={"block": self.plan},
        )
        with claim(self.path):
            if self._size() != self._known_size:
                subject = self.plan["subject"]
                raise AlreadyExists(f"{self.path} has changed since this block began: is {subject} playing twice?")
            write_scanpaths(scanpaths, self.path, overwrite=True)
            self._known_size = self._size()

    def _size(self) -> int | None:
        """The table's. Every trial adds to it, so it shows whether anyone else has saved one."""
        if not self.path.exists():
            return None
        return self.path.stat().st_size
