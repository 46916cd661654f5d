"""What a published data set declares about itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """An archive on the web."""

    url: str
    sha256: str | None  # None if it has none to rely on. Its content is then all that can be checked
    unpacked_mb: int


@dataclass(frozen=True)
class Presentation:
    """How the mazes were shown, on a square screen."""

    screen_degrees: float
    maze_degrees: float
    maze_px: int  # across a maze's image
    maze_left: float  # as a fraction of the screen, from its left
    maze_top: float  # as a fraction of the screen, from its bottom

    @property
    def maze_px_per_degree(self) -> float:
        return self.maze_px / self.maze_degrees

    @property
    def maze_fraction(self) -> float:
        """The share of the screen's width that a maze fills."""
        return self.maze_degrees / self.screen_degrees
