"""From a file's positions to screen pixels and degrees."""

from dataclasses import dataclass

import numpy as np

from maze_gaze_env.scanpaths import Screen
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.field import PIXELS_PER_DEGREE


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
        if self.units not in ("screen_px", "screen_fraction", "deg") or self.origin == "unknown" or not self.screen:
            raise UserError("placing gaze on the screen needs the file's --units and --origin, and --screen-px")
        size = np.array([self.screen.width_px, self.screen.height_px], xy.dtype)
        if self.units == "deg":
            corner = np.arctan(size / 2 / self.screen.distance_px) * (self.origin != "center")
            from_center = np.tan(np.radians(xy) - corner) * self.screen.distance_px
        else:
            from_center = (xy * size if self.units == "screen_fraction" else xy) - size / 2 * (self.origin != "center")
        return from_center * np.array([1, 1 if self.origin == "top_left" else -1], xy.dtype) + size / 2

    def to_degrees(self, xy: np.ndarray) -> np.ndarray:
        """Visual angles, good for distances: their origin and direction are arbitrary."""
        if self.units == "deg":
            return xy
        if self.units == "maze_px" and self.maze_px_per_degree is not None:
            return xy / self.maze_px_per_degree
        if not self.screen or not self.knows_degrees:
            raise UserError("degrees need the file's --units, and --screen-px, --width-cm and --distance-cm")
        from_center = self.to_screen(xy)
        from_center -= np.array([self.screen.width_px, self.screen.height_px]) / 2
        return np.degrees(np.arctan(from_center / self.screen.distance_px))
