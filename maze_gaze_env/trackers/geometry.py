"""From a file's positions to screen pixels and degrees."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maze_gaze_env.scanpaths import Screen
from maze_gaze_env.scanpaths.record import UNITS
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.field import PIXELS_PER_DEGREE

_SCREEN_UNITS = ("screen_px", "screen_fraction", "deg")
_FAR_OFF = 0.25  # of the screen's width or height, beyond its edge


@dataclass(frozen=True)
class OpenUnit:
    """A unit that a header may state, and that leaves open which of ours it is."""

    default: str
    may_be: tuple[str, ...]


OPEN_UNITS = {
    "px": OpenUnit("screen_px", ("screen_px", "maze_px")),
    "media_px": OpenUnit("unknown", ("screen_px",)),  # if the picture filled the screen
    "media_fraction": OpenUnit("unknown", ("screen_fraction",)),
    "unknown": OpenUnit("unknown", UNITS),
}


def resolved_units(path: Path, stated: str, given: str | None) -> str:
    """From what the file states and what the user says, who cannot contradict it."""
    own = OpenUnit(stated, (stated,)) if stated in UNITS else OpenUnit("unknown", ())
    unit = OPEN_UNITS.get(stated, own)
    if given is None:
        return unit.default
    if given not in unit.may_be:
        raise UserError(f"{path} has its positions in {stated}, not {given}: leave out --units")
    return given


@dataclass(frozen=True)
class Geometry:
    units: str
    origin: str
    screen: Screen | None
    maze_px_per_degree: float | None = PIXELS_PER_DEGREE

    @property
    def knows_degrees(self) -> bool:
        if self.units == "maze_px":
            return self.maze_px_per_degree is not None
        measured = self.screen is not None and self.screen.width_cm is not None
        return self.units == "deg" or (measured and self.units != "unknown")

    def to_screen(self, xy: np.ndarray) -> np.ndarray:
        """Pixels from the top left corner of the screen, y down."""
        return self._from_center(xy) + _size(self._placed_screen(), xy.dtype) / 2

    def to_degrees(self, xy: np.ndarray) -> np.ndarray:
        """Visual angles, good for distances: their origin and direction are arbitrary."""
        if self.units == "deg":
            return xy
        if self.units == "maze_px" and self.maze_px_per_degree is not None:
            return xy / self.maze_px_per_degree
        if self.screen is None or not self.knows_degrees:
            raise UserError("degrees need the file's --units, and --screen-px, --width-cm and --distance-cm")
        angles = self._from_center(xy)  # changed in place, since there may be an hour of samples
        angles /= self.screen.distance_px
        return np.degrees(np.arctan(angles, out=angles), out=angles)

    def far_off_screen(self, xy: np.ndarray) -> np.ndarray:
        """(..., 2) to (...). Nothing is, if the screen's edges are unknown."""
        if self.origin != "unknown" and self.units == "screen_fraction":
            sides = (1, 1)
        elif self.origin != "unknown" and self.units == "screen_px" and self.screen is not None:
            sides = (self.screen.width_px, self.screen.height_px)
        else:
            return np.zeros(xy.shape[:-1], bool)
        far = np.zeros(xy.shape[:-1], bool)
        for axis, side in enumerate(sides):
            center = 0 if self.origin == "center" else side / 2
            far |= np.abs(xy[..., axis] - center) > (0.5 + _FAR_OFF) * side
        return far

    def _placed_screen(self) -> Screen:
        if self.units not in _SCREEN_UNITS:
            raise UserError("placing gaze on the screen needs the file's --units: screen_px, screen_fraction or deg")
        if self.origin == "unknown":
            raise UserError("placing gaze on the screen needs the file's --origin: top_left, bottom_left or center")
        if self.screen is None:
            raise UserError("placing gaze on the screen needs its size: give --screen-px WIDTH HEIGHT")
        return self.screen

    def _from_center(self, xy: np.ndarray) -> np.ndarray:
        """A new array of pixels from the screen's centre, y down."""
        screen = self._placed_screen()
        size = _size(screen, xy.dtype)
        center = np.zeros_like(size) if self.origin == "center" else size / 2
        if self.units == "deg":
            from_center = np.tan(np.radians(xy) - np.arctan(center / screen.distance_px)) * screen.distance_px
        elif self.units == "screen_fraction":
            from_center = xy * size - center
        else:
            from_center = xy - center
        if self.origin != "top_left":
            from_center[..., 1] *= -1
        return from_center


def _size(screen: Screen, dtype: np.dtype) -> np.ndarray:
    return np.array([screen.width_px, screen.height_px], dtype)
