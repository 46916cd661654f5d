"""What a tracker format's reader is given, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from maze_gaze_env.mazes import Maze
from maze_gaze_env.scanpaths import Screen, Trial
from maze_gaze_env.scanpaths.detection import Trace
from maze_gaze_env.task.field import PIXELS_PER_DEGREE


@dataclass(frozen=True)
class ImportSettings:
    """All are optional. Whatever the file states of itself is used unless it is given here."""

    subject: str | None = None
    """For a file with no subject column. By default, the file's name."""
    units: Literal["screen_px", "screen_fraction", "deg", "maze_px"] | None = None
    """Of the positions in the file."""
    origin: Literal["top_left", "bottom_left", "center"] | None = None
    """Where (0, 0) is. From the center and the bottom left, y runs up."""
    screen_px: tuple[int, int] | None = None
    """The screen's width and height."""
    width_cm: float | None = None
    """The width of the screen's picture."""
    distance_cm: float | None = None
    """From the eye to the screen."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """A table's header for a role, as in `x PosX y PosY`. docs/trackers.md lists the roles."""
    time_unit: Literal["s", "ms", "us"] | None = None
    """For a table whose headers state none."""
    eye: Literal["both", "left", "right"] = "both"
    """Of a binocular recording."""
    trial_start: str = r"^TRIALID\s+(\S+)"
    """A regular expression for the ASC message that begins a trial. Its group names the trial."""
    trial_end: str | None = None
    """A regular expression for the ASC message that ends a trial."""
    cut_fixations: bool = False
    """Share an ASC fixation among the trials that it spans, not the first alone. A manifest turns this on."""
    detector: Literal["auto", "velocity", "adaptive", "tracker"] = "auto"
    """auto: the paper's velocity threshold if degrees are known, else the tracker's own events, else adaptive."""
    threshold: float = 50.0
    """Of the velocity detector, in degrees a second."""
    smoothing_ms: float = 4.0
    min_fixation_ms: float = 100.0


@dataclass
class Segment:
    """One trial of a file, as samples, or the tracker's own fixations, or both."""

    samples: Trace | None = None
    fixations: Trial | None = None
    pixels_per_degree: np.ndarray | None = None  # (x, y), if the tracker says


@dataclass
class Recording:
    segments: list[Segment]
    units: str = "unknown"
    origin: str = "unknown"
    screen: Screen | None = None
    device: str = "unknown"
    detector: Mapping[str, Any] | None = field(default_factory=lambda: {"name": "tracker"})  # of its own fixations
    mazes: Mapping[str, Maze] = field(default_factory=dict)
    notes: Mapping[str, Any] = field(default_factory=dict)
    maze_px_per_degree: float | None = PIXELS_PER_DEGREE
