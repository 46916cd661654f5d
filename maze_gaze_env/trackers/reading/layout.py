"""How a format declares a table with a row for each sample."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from maze_gaze_env.scanpaths import Screen
from maze_gaze_env.scanpaths.columns import LABELS
from maze_gaze_env.scanpaths.headers import Column, Header, Name, Names

COMBINED = "combined"


@dataclass(frozen=True)
class Gaze:
    """The columns of one gaze signal. Each may go by any of several names."""

    eye: str  # "left", "right" or COMBINED
    x: Sequence[Name]
    y: Sequence[Name]
    validity: Sequence[Name] = ()
    units: str = "unknown"
    parts: tuple[str, str] | None = None  # if x and y share a cell, a regular expression for each


@dataclass(frozen=True)
class Lost:
    """How lost gaze is written, besides as an empty cell."""

    codes: Sequence[str] = ()  # in the validity column, in lower case
    at: Sequence[tuple[float, float]] = ()
    at_any_position: bool = False  # so that only the validity column tells


@dataclass(frozen=True)
class OwnFixations:
    """The vendor's fixations, which repeat on each of their samples."""

    marked_by: Sequence[Name]  # a column that says whether the row is in a fixation
    marks: Sequence[str]  # its values that say so, in lower case
    number: Sequence[Name] = ()
    x: Sequence[Name] = ()  # with none, a fixation is at the mean of its samples
    y: Sequence[Name] = ()
    units: str = "unknown"
    start: Sequence[Name] = ()  # on the samples' clock
    duration: Sequence[Name] = ()
    duration_unit: str = "ms"

    @property
    def names(self) -> Names:
        return {
            "fixation_mark": self.marked_by,
            "fixation_number": self.number,
            "fixation_x": self.x,
            "fixation_y": self.y,
            "fixation_start": self.start,
            "fixation_duration": self.duration,
        }


@dataclass(frozen=True)
class Preamble:
    """What a file says outside its table."""

    subject: str | None = None
    trial: str | None = None
    screen: Screen | None = None


@dataclass(frozen=True, kw_only=True)
class SampleLayout:
    time: Sequence[Name]
    time_unit: str | None = None  # if it is always the same
    rate: float | None = None  # Hz, if the file states it. It times a table that has no clock of a known unit
    gaze: Sequence[Gaze]  # best first
    origin: str = "unknown"
    lost: Lost | None  # None if the user must say
    device: str = "unknown"
    labels: Names = field(default_factory=lambda: LABELS)
    sample_rows: Mapping[str, str] = field(default_factory=dict)  # where a column is there, the value of a sample's row
    own_fixations: Sequence[OwnFixations] = ()
    screen_columns: Names = field(default_factory=dict)  # for the roles screen_width and screen_height
    message: Callable[[Header], Column | None] = lambda header: None
    preamble: Callable[[Sequence[str]], Preamble] = lambda lines: Preamble()  # from the lines above the header
    clock_restarts: bool = False  # with each trial, so that a step back in time begins one
