"""The G × G grid over a scene. Maps are indexed [row = y, column = x]; positions are (x, y) in degrees."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from maze_gaze_agents.scenewalk.density import kernel_density
from maze_gaze_agents.scenewalk.inputs import as_positions
from maze_gaze_env.support.validation import Validated, between, check_number

GridSize = Annotated[int, between(4, 1024)]


@dataclass(frozen=True)
class Grid(Validated):
    x: tuple[float, float]
    """The scene's least and greatest x, in degrees."""
    y: tuple[float, float]
    size: GridSize = 128
    """Cells along each side."""

    def __post_init__(self) -> None:
        for axis in ("x", "y"):  # limits often come from NumPy
            object.__setattr__(self, axis, np.asarray(getattr(self, axis)).tolist())
        super().__post_init__()
        for axis, (low, high) in {"x": self.x, "y": self.y}.items():
            check_number(f"the scene's extent in {axis}, in degrees,", high - low, 0.01, 360)

    @property
    def origin(self) -> np.ndarray:
        return np.array([self.x[0], self.y[0]])

    @property
    def extent(self) -> np.ndarray:
        """The scene's width and height."""
        return np.array([self.x[1], self.y[1]]) - self.origin

    @property
    def cells_per_degree(self) -> np.ndarray:
        """Columns, and rows."""
        return self.size / self.extent

    def to_cells(self, degrees: ArrayLike, clip: bool = True) -> np.ndarray:
        """(column, row) of positions (..., 2)."""
        share_of_scene = (np.asarray(degrees, float) - self.origin) / self.extent
        cells = np.floor(share_of_scene * self.size).astype(int)
        if clip:
            return cells.clip(0, self.size - 1)
        return cells

    def to_degrees(self, cells: ArrayLike) -> np.ndarray:
        """The centres of cells (..., 2)."""
        share_of_scene = (np.asarray(cells) + 0.5) / self.size
        return self.origin + share_of_scene * self.extent

    def contains(self, degrees: np.ndarray) -> np.ndarray:
        within_limits = (degrees >= self.origin) & (degrees <= self.origin + self.extent)
        return within_limits.all(-1)

    def density(self, degrees: ArrayLike) -> np.ndarray:
        """The empirical density of fixations (n, 2): a Gaussian KDE of their cells, by Scott's rule."""
        return kernel_density(self.to_cells(as_positions(degrees)), self.size)
