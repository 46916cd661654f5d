"""Pictures of the attention, inhibition and priority maps."""

from collections.abc import Iterator

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.maps import Maps
from maze_gaze_agents.scenewalk.model import SceneWalk
from maze_gaze_env.support import palette

_DPI = 100
_WIDTH_INCHES = 12
_BLOCK_INCHES = 0.32  # heights are whole blocks of 32 pixels, which video encoders take as they are
_LABEL_BLOCKS = 3
_SQUARE_MAP_BLOCKS = 11
_TALLEST_ASPECT = 1.5


def three_maps(grid: Grid, maps: Maps, xy: np.ndarray, y_up: bool = False) -> Figure:
    """The maps of a batch's first scanpath, under its fixations so far, `xy`."""
    figure = Figure((_WIDTH_INCHES, _height_inches(grid)), dpi=_DPI)
    figure.subplots_adjust(left=0.045, bottom=0.1, right=0.99, top=0.93, wspace=0.06)
    panels = figure.subplots(1, 3, sharey=True)
    y_limits = grid.y if y_up else grid.y[::-1]
    for axes, (name, batch) in zip(panels, maps.shown().items(), strict=True):
        axes.imshow(batch[0].numpy(), cmap="magma", origin="lower", extent=(*grid.x, *grid.y), interpolation="none")
        axes.plot(*xy.T, "o-", color="white", linewidth=0.8, markersize=3)
        axes.plot(*xy[-1], "o", color=palette.EXIT)
        axes.set(title=f"{name} after fixation {len(xy)}", xlabel="x (°)", xlim=grid.x, ylim=y_limits)
    panels[0].set_ylabel("y (°)")
    return figure


def maps_along(model: SceneWalk, saliency: np.ndarray, xy: np.ndarray, durations: np.ndarray) -> Iterator[Maps]:
    """The maps after each fixation of a scanpath."""
    maps = None
    for fixation, seconds in zip(xy, durations, strict=True):
        maps = model.step(saliency, fixation, seconds, maps)
        yield maps


def as_frame(figure: Figure) -> np.ndarray:
    """(height, width, 3) RGB."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def _height_inches(grid: Grid) -> float:
    width, height = grid.extent
    aspect = min(height / width, _TALLEST_ASPECT)
    map_blocks = round(_SQUARE_MAP_BLOCKS * aspect)
    return _BLOCK_INCHES * _LABEL_BLOCKS + _BLOCK_INCHES * map_blocks
