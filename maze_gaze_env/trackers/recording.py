"""What every format's reader returns: gaze in unbroken blocks, and the trials that lie in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from maze_gaze_env.mazes import Maze
from maze_gaze_env.scanpaths import Screen
from maze_gaze_env.task.field import PIXELS_PER_DEGREE

PLACES = 7  # times in seconds are rounded to this many, so that equal ones compare equal


@dataclass(frozen=True)
class Fixations:
    onset: np.ndarray  # (n,) seconds. NaN where unknown, as for durations
    duration: np.ndarray  # (n,)
    xy: np.ndarray  # (n, 2)

    @classmethod
    def none(cls) -> Fixations:
        return cls(np.empty(0), np.empty(0), np.empty((0, 2)))

    @classmethod
    def joined(cls, parts: Sequence[Fixations]) -> Fixations:
        parts = [cls.none(), *parts]
        onset = np.concatenate([part.onset for part in parts])
        duration = np.concatenate([part.duration for part in parts])
        return cls(onset, duration, np.concatenate([part.xy for part in parts]))

    @property
    def end(self) -> np.ndarray:
        return (self.onset + self.duration).round(PLACES)

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, which: np.ndarray) -> Fixations:
        return Fixations(self.onset[which], self.duration[which], self.xy[which])


@dataclass(frozen=True, eq=False)
class Block:
    """A stretch of recording on one clock, as samples, or the tracker's own fixations, or both."""

    time: np.ndarray = field(default_factory=lambda: np.empty(0))  # (n,) seconds, increasing
    eyes: np.ndarray = field(default_factory=lambda: np.empty((1, 0, 2)))  # (eyes, n, 2), NaN where lost
    fixations: Fixations = field(default_factory=Fixations.none)
    rate: float | None = None  # Hz, if the file says
    screen: Screen | None = None
    pixels_per_degree: np.ndarray | None = None  # (x, y), if the tracker says

    def between(self, start: float, end: float) -> slice:
        """The samples from `start`, up to but without `end`."""
        return slice(*np.searchsorted(self.time, [start, end]).tolist())


@dataclass(frozen=True)
class Display:
    """A change of what is on the screen."""

    time: float
    image: str | None  # None if it is not named
    is_blank: bool = False


@dataclass(frozen=True)
class Segment:
    """One trial. Its times are on its blocks' clock, and its blocks may reach beyond it."""

    subject: str
    trial: str
    stimulus: str  # the trial's name, if the file names none
    blocks: Sequence[Block]
    start: float = 0.0
    end: float = np.inf
    displays: Sequence[Display] = ()


@dataclass(frozen=True)
class Finding:
    """Something that the user should know of, as in 12 (count) rows (noun) that "are not samples" (what)."""

    count: int
    noun: str
    what: str
    subject: str = ""
    trial: str = ""
    left_out: bool = True


@dataclass(frozen=True)
class Recording:
    segments: Sequence[Segment]
    blocks: Sequence[Block]  # with any that belong to no trial
    units: str = "unknown"  # one of `Scanpaths`' units, or of `geometry.OPEN_UNITS`
    origin: str = "unknown"
    device: str = "unknown"
    findings: Sequence[Finding] = ()
    is_cut: bool = False  # each segment's block holds its own fixations and nothing else, as in a fixation table
    detector: Mapping[str, Any] | None = field(default_factory=lambda: {"name": "tracker"})  # of its own fixations
    mazes: Mapping[str, Maze] = field(default_factory=dict)
    notes: Mapping[str, Any] = field(default_factory=dict)
    maze_px_per_degree: float | None = PIXELS_PER_DEGREE

    @property
    def has_samples(self) -> bool:
        return any(len(block.time) for block in self.blocks)

    @property
    def has_fixations(self) -> bool:
        return any(len(block.fixations) for block in self.blocks)


def unused_name(name: str, taken: set[str]) -> str:
    """A trial that was recorded again becomes "7 (2)". The name is added to `taken`."""
    free = name
    count = 1
    while free in taken:
        count += 1
        free = f"{name} ({count})"
    taken.add(free)
    return free
