"""Pictures of the attention, inhibition and priority maps."""

from collections.abc import Iterator

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from maze_gaze_agents.scenewalk.equations import Maps
from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.model import SceneWalk
from maze_gaze_env.support import palette


def three_maps(grid: Grid, maps: Maps, xy: np.ndarray, y_up: bool = False) -> Figure:
    """The maps of a batch's first scanpath, under its fixations so far, `xy`."""
    figure = Figure((12, 0.96 + 0.32 * round(11 * min(grid.extent[1] / grid.extent[0], 1.5))), dpi=100)
    figure.subplots_adjust(0.045, 0.1, 0.99, 0.93, wspace=0.06)
    for axes, name in zip(figure.subplots(1, 3, sharey=True), ("attention", "inhibition", "priority"), strict=True):
        values = getattr(maps, name)[0].numpy()
        axes.imshow(values, cmap="magma", origin="lower", extent=(*grid.x, *grid.y), interpolation="none")
        axes.plot(*xy.T, "o-", color="white", linewidth=0.8, markersize=3)
        axes.plot(*xy[-1], "o", color=palette.EXIT)
        axes.set(title=f"{name} after fixation {len(xy)}", xlabel="x (°)")
        axes.set(xlim=grid.x, ylim=grid.y if y_up else grid.y[::-1])
    figure.axes[0].set_ylabel("y (°)")
    return figure


def maps_along(model: SceneWalk, saliency: np.ndarray, xy: np.ndarray, durations: np.ndarray) -> Iterator[Maps]:
    """The maps after each fixation of a scanpath."""
    maps = None
    for fixation, seconds in zip(xy, durations, strict=True):
        maps = model.step(saliency, fixation, seconds, maps)
        yield maps


def as_frame(figure: Figure) -> np.ndarray:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]
