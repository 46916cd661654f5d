"""The one type for fixations, whether they come from a tracker, a mouse or a model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar

import numpy as np
import polars as pl

from maze_gaze_env.mazes import Maze
from maze_gaze_env.scanpaths.trial import Trial
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import Validated, between, check_choice, check_number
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
_MEASURES = ["x", "y", "onset_s", "duration_s"]
UNITS = ("maze_px", "screen_px", "screen_fraction", "deg", "unknown")
ORIGINS = ("top_left", "bottom_left", "center", "unknown")

_Pixels = Annotated[int, between(1, 20_000)]
_Centimetres = Annotated[float, between(1, 5000)]


@dataclass(frozen=True)
class Screen(Validated):
    """A display. Its physical width and distance are needed only to measure degrees."""

    STRICT: ClassVar[bool] = False

    width_px: _Pixels
    height_px: _Pixels
    width_cm: _Centimetres | None = None
    distance_cm: _Centimetres | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.width_cm is None) != (self.distance_cm is None):
            raise UserError("the screen's width in cm and its distance in cm go together: give both, or neither")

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
    def from_trials(cls, trials: Iterable[Trial], **about: Any) -> Scanpaths:
        """`about` gives the other fields."""
        trials = list(trials)
        labels = [(trial.subject, trial.trial, trial.stimulus) for trial in trials]
        label_table = pl.DataFrame(labels, dict.fromkeys(TRIAL_KEY, pl.String), orient="row")

        measures = [np.column_stack([trial.xy, trial.onset_s, trial.duration_s]) for trial in trials]
        no_rows = np.empty((0, len(_MEASURES)))  # in case there are no trials
        measure_table = pl.DataFrame(np.vstack([no_rows, *measures]), _MEASURES, orient="row").fill_nan(None)

        counts = np.array([len(trial.xy) for trial in trials], int)
        trial_of_row = np.arange(len(trials)).repeat(counts)
        first_row_of_trial = counts.cumsum() - counts
        index = np.arange(len(trial_of_row)) - first_row_of_trial[trial_of_row]

        table = label_table[trial_of_row].with_columns(pl.Series("index", index), *measure_table)
        return cls(table, **about)

    @property
    def subjects(self) -> list[str]:
        return self.fixations["subject"].unique(maintain_order=True).to_list()

    def filter(self, *conditions: pl.Expr | Any, **equals: Any) -> Scanpaths:
        """The fixations that meet Polars conditions, as in `scanpaths.filter(subject="S1")`."""
        return replace(self, fixations=self.fixations.filter(*conditions, **equals))

    def __iter__(self) -> Iterator[Trial]:
        measures = self.fixations.select(_MEASURES).to_numpy()
        by_trial = self.fixations.with_row_index("row").group_by(TRIAL_KEY, maintain_order=True)
        rows_by_trial = by_trial.agg(pl.col("row").sort_by("index"))
        for subject, trial, stimulus, rows in rows_by_trial.iter_rows():
            own = measures[rows]
            yield Trial(subject, trial, stimulus, xy=own[:, :2], onset_s=own[:, 2], duration_s=own[:, 3])

    def __len__(self) -> int:
        return self.fixations.n_unique(TRIAL_KEY)

    @property
    def amount(self) -> str:
        """As in "90 fixations in 12 trials by 1 subject"."""
        fixations = counted(len(self.fixations), "fixation")
        trials = counted(len(self), "trial")
        subjects = counted(len(self.subjects), "subject")
        return f"{fixations} in {trials} by {subjects}"

    def __repr__(self) -> str:
        return f"<Scanpaths: {self.amount}, in {self.units}>"


def concatenate(parts: Sequence[Scanpaths]) -> Scanpaths:
    """Join scanpaths that share their units, and no trial."""
    _require_alike("units", {part.units for part in parts})
    _require_alike("origin", {part.origin for part in parts})
    devices = dict.fromkeys(part.device for part in parts)
    return replace(
        parts[0],
        mazes=_joined_mazes(parts),
        fixations=_joined_fixations(parts),
        screen=_shared({part.screen for part in parts}),
        maze_px_per_degree=_shared({part.maze_px_per_degree for part in parts}),
        device=", ".join(devices),
        detector=_joined_detector(parts),
        notes=_joined_notes(parts),
    )


def _require_alike(name: str, values: set[str]) -> None:
    if len(values) > 1:
        raise UserError(f"the files differ in {name} ({', '.join(sorted(values))}): convert them first")


def _shared[Value](values: set[Value]) -> Value | None:
    """The value that all the parts have, or None if they differ."""
    if len(values) > 1:
        return None
    return next(iter(values))


def _joined_mazes(parts: Sequence[Scanpaths]) -> dict[str, Maze]:
    mazes: dict[str, Maze] = {}
    for part in parts:
        for stimulus, maze in part.mazes.items():
            if stimulus in mazes and mazes[stimulus] != maze:
                raise UserError(f"the stimulus {stimulus!r} is a different maze in different files")
            mazes[stimulus] = maze
    return mazes


def _joined_fixations(parts: Sequence[Scanpaths]) -> pl.DataFrame:
    fixations = pl.concat(part.fixations for part in parts)
    repeated = fixations.filter(pl.struct(*TRIAL_KEY, "index").is_duplicated())
    if not repeated.is_empty():
        subject, trial = repeated.select("subject", "trial").row(0)
        raise UserError(f"subject {subject!r} has trial {trial!r} in more than one file")
    return fixations


def _joined_detector(parts: Sequence[Scanpaths]) -> Mapping[str, Any] | None:
    detectors = [part.detector for part in parts]
    if all(detector == detectors[0] for detector in detectors):
        return detectors[0]
    return {"name": "mixed", "each": detectors}


def _joined_notes(parts: Sequence[Scanpaths]) -> dict[str, Any]:
    """A later part's note replaces an earlier one's, but every excluded trial is kept."""
    notes: dict[str, Any] = {}
    excluded = []
    for part in parts:
        notes.update(part.notes)
        excluded.extend(part.notes.get("excluded", []))
    notes["excluded"] = excluded
    return notes
