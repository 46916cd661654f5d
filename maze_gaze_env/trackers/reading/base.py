"""What a format is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from maze_gaze_env.scanpaths.table_sources import TableSource
from maze_gaze_env.trackers.recording import Recording
from maze_gaze_env.trackers.settings import ImportSettings


@dataclass(frozen=True, kw_only=True)
class Format(ABC):
    name: str  # for --format
    title: str  # for the summary

    @abstractmethod
    def recognises(self, source: TableSource, settings: ImportSettings) -> bool:
        """Whether the file is of this format, from its name and its first lines."""

    @abstractmethod
    def read(self, source: TableSource, settings: ImportSettings) -> Recording: ...

    def recording_of(self, path: Path) -> Path:
        """Files that give the same here are parts of one recording, such as a file for each eye."""
        return path

    def read_parts(self, sources: Sequence[TableSource], settings: ImportSettings) -> Recording:
        (source,) = sources
        return self.read(source, settings)
