"""The one type for fixations, whether they come from a tracker, a mouse or a model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from maze_gaze_env.mazes import Maze
from maze_gaze_env.scanpaths.trial import Trial
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice, check_number
from maze_gaze_env.support.words import counted
from maze_gaze_env.task.field import PIXELS_PER_DEGREE

SCHEMA: dict[str, Any] = {
    "subject": pl.String,
    "trial": pl.String,
    "stimulus": pl.String,
    "index": pl.Int64,
    "x": pl.Float64,
    "y": pl.Float64,
    "onset_s": pl.Float64,
    "duration_s": pl.Float64,
}
TRIAL_KEY = ["subject", "trial", "stimulus"]
UNITS = ("maze_px", "screen_px", "screen_fraction", "deg", "unknown")
ORIGINS = ("top_left", "bottom_left", "center", "unknown")


@dataclass(frozen=True)
class Screen:
    """A display. Its physical width and distance are needed only to measure degrees."""

    width_px: int
    height_px: int
    width_cm: float | None = None
    distance_cm: float | None = None

    def __post_init__(self) -> None:
        check_number("the screen's width in pixels", self.width_px, 1, 20_000)
        check_number("the screen's height in pixels", self.height_px, 1, 20_000)
        if self.width_cm is not None or self.distance_cm is not None:
            check_number("the screen's width in cm", self.width_cm, 1, 5000)
            check_number("the screen's distance in cm", self.distance_cm, 1, 5000)

    @property
    def distance_px(self) -> float:
        """The eye's distance from the screen, in pixels."""
        if self.width_cm is None or self.distance_cm is None:
            raise UserError("degrees need the screen's width and distance: give --width-cm and --distance-cm")
        return self.distance_cm * self.width_px / self.width_cm


@dataclass(frozen=True, eq=False)
class Scanpaths:
    """A table with the columns of `SCHEMA`, and what is needed to make sense of it. Iterates over trials."""

    fixations: pl.DataFrame
    units: str = "maze_px"
    origin: str = "top_left"
    screen: Screen | None = None
    device: str = "unknown"
    detector: Mapping[str, Any] | None = None
    mazes: Mapping[str, Maze] = field(default_factory=dict)  # by stimulus
    notes: Mapping[str, Any] = field(default_factory=dict)
    maze_px_per_degree: float | None = PIXELS_PER_DEGREE  # as the mazes were shown. None if that is unknown

    def __post_init__(self) -> None:
        if self.maze_px_per_degree is not None:
            check_number("maze_px_per_degree", self.maze_px_per_degree, 1e-6)
        check_choice("units", self.units, UNITS)
        check_choice("origin", self.origin, ORIGINS)

    @classmethod
    def from_trials(cls, trials: Iterable[Trial], **about: Any) -> "Scanpaths":
        trials = list(trials)
        counts = np.array([len(trial.xy) for trial in trials], int)
        owner = np.arange(len(trials)).repeat(counts)
        labels = pl.DataFrame([t[:3] for t in trials], dict.fromkeys(TRIAL_KEY, pl.String), orient="row")
        numbers = np.vstack([np.empty((0, 4)), *(np.column_stack(t[3:]) for t in trials)])
        table = labels[owner].with_columns(
            pl.Series("index", np.arange(len(owner)) - (counts.cumsum() - counts)[owner]),
            *pl.DataFrame(numbers, ["x", "y", "onset_s", "duration_s"], orient="row").fill_nan(None),
        )
        return cls(table, **about)

    @property
    def subjects(self) -> list[str]:
        return self.fixations["subject"].unique(maintain_order=True).to_list()

    def filter(self, *conditions: pl.Expr | Any, **equals: Any) -> "Scanpaths":
        """The fixations that meet Polars conditions, as in `scanpaths.filter(subject="S1")`."""
        return replace(self, fixations=self.fixations.filter(*conditions, **equals))

    def __iter__(self) -> Iterator[Trial]:
        numbers = self.fixations.select("x", "y", "onset_s", "duration_s").to_numpy()
        groups = self.fixations.with_row_index("row").group_by(TRIAL_KEY, maintain_order=True)
        for subject, trial, stimulus, rows in groups.agg(pl.col("row").sort_by("index")).iter_rows():
            own = numbers[rows]
            yield Trial(subject, trial, stimulus, own[:, :2], own[:, 2], own[:, 3])

    def __len__(self) -> int:
        return self.fixations.n_unique(TRIAL_KEY)

    @property
    def amount(self) -> str:
        """As in "90 fixations in 12 trials by 1 subject"."""
        trials, subjects = counted(len(self), "trial"), counted(len(self.subjects), "subject")
        return f"{counted(len(self.fixations), 'fixation')} in {trials} by {subjects}"

    def __repr__(self) -> str:
        return f"<Scanpaths: {self.amount}, in {self.units}>"


def concatenate(parts: Sequence[Scanpaths]) -> Scanpaths:
    """Join scanpaths that share their units, and no trial."""
    for name in ("units", "origin"):
        if len(found := {getattr(part, name) for part in parts}) > 1:
            raise UserError(f"the files differ in {name} ({', '.join(sorted(found))}): convert them first")
    mazes: dict[str, Any] = {}
    for part in parts:
        for name, maze in part.mazes.items():
            if mazes.setdefault(name, maze) != maze:
                raise UserError(f"the stimulus {name!r} is a different maze in different files")
    fixations = pl.concat(part.fixations for part in parts)
    if len(twice := fixations.filter(pl.struct(*TRIAL_KEY, "index").is_duplicated())):
        raise UserError("subject {!r} has trial {!r} in more than one file".format(*twice.row(0)))
    scales = {part.maze_px_per_degree for part in parts}
    detectors = [part.detector for part in parts]
    notes = {name: value for part in parts for name, value in part.notes.items()}
    return replace(
        parts[0],
        fixations=fixations,
        mazes=mazes,
        screen=parts[0].screen if len({part.screen for part in parts}) == 1 else None,
        maze_px_per_degree=scales.pop() if len(scales) == 1 else None,
        device=", ".join(dict.fromkeys(part.device for part in parts)),
        detector=detectors[0] if detectors.count(detectors[0]) == len(parts) else {"name": "mixed", "each": detectors},
        notes=notes | {"excluded": [row for part in parts for row in part.notes.get("excluded", [])]},
    )
