"""What a user may say of an import. Each setting takes effect or is refused."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Literal

from maze_gaze_env.scanpaths.columns import TableSettings
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import between

Pixels = Annotated[int, between(1, 20_000)]
Centimetres = Annotated[float, between(1, 5000)]

# Settings that only some files can use.
TABLE_FLAGS = tuple(field.name for field in fields(TableSettings))
LOST_FLAGS = ("lost_codes", "lost_at", "min_validity")
MESSAGE_FLAGS = ("trial_start", "trial_end")


@dataclass(frozen=True)
class ImportSettings(TableSettings):
    """All are optional, where the file states them itself."""

    format: str = "auto"
    """By default the file's content decides. `table` reads any table as the other flags say."""
    subject: str | None = None
    """For a file of one subject. By default, as the file says, or its name."""
    units: Literal["screen_px", "screen_fraction", "deg", "maze_px"] | None = None
    """Of the positions, where the file states none."""
    origin: Literal["top_left", "bottom_left", "center"] | None = None
    """Where (0, 0) is. From the center and the bottom left, y runs up."""
    screen_px: tuple[Pixels, Pixels] | None = None
    """The screen's width and height."""
    width_cm: Centimetres | None = None
    """The width of the screen's picture."""
    distance_cm: Centimetres | None = None
    """From the eye to the screen."""
    eye: Literal["both", "left", "right"] = "both"
    """Of a binocular recording."""
    lost_codes: tuple[str, ...] = ()
    """The values in a table's validity column that mean lost gaze."""
    min_validity: float | None = None
    """Gaze is lost where the validity column, such as a confidence, is below this."""
    lost_at: tuple[float, float] | Literal["nowhere"] | None = None
    """The position that a table gives for lost gaze, as in `0 0`."""
    trial_start: str | None = None
    """A regular expression for the message that begins a trial. Its group names the trial. For ASC, TRIALID."""
    trial_end: str | None = None
    """A regular expression for the message that ends a trial. For ASC, TRIAL_RESULT."""
    cut_fixations: bool = False
    """Share a fixation among the trials that it spans, not the first alone. A manifest turns this on."""
    detector: Literal["auto", "velocity", "adaptive", "tracker"] = "auto"
    """auto: the paper's velocity threshold if degrees are known, else the tracker's own events, else adaptive."""
    threshold: Annotated[float, between(0.1)] | None = None
    """Of the velocity detector, in degrees a second. By default 50."""
    smoothing_ms: Annotated[float, between(0, 1000)] | None = None
    """Of the velocity and adaptive detectors. By default 4, or under auto as much as the noise needs."""
    min_fixation_ms: Annotated[float, between(0, 10_000)] | None = None
    """By default 100, or for the tracker's own fixations no limit."""
    min_fixation_share: Annotated[float, between(0, 1)] | None = None
    """Of tracked time. A result with less is refused. By default 0.5."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.subject is not None and not self.subject.strip():
            raise UserError("--subject is empty")
        for name in self.given(*MESSAGE_FLAGS):
            _check_pattern(name, getattr(self, name))

    def given(self, *names: str) -> list[str]:
        """Those of these settings that are not at their defaults."""
        return [name for name in names if getattr(self, name) != _DEFAULTS[name]]

    def refuse(self, names: Sequence[str], path: Path, reason: str) -> None:
        """Raise if any of these settings is given, since the file at `path` has no use for it."""
        for name in self.given(*names):
            raise UserError(f"{flag(name)} has no effect on {path}, {reason}: leave it out")


_DEFAULTS: dict[str, object] = {field.name: field.default for field in fields(ImportSettings)}
_DEFAULTS |= vars(TableSettings())  # whose empty mappings come from a factory


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _check_pattern(name: str, pattern: str) -> None:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise UserError(f"{flag(name)} {pattern!r} is not a regular expression: {error}") from None
