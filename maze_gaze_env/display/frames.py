"""An episode's picture: the maze with fixations and ball, beside what the fovea delivers."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
import pygame

from maze_gaze_env.display.panels import Panel, side_for, write
from maze_gaze_env.support import palette
from maze_gaze_env.task.dynamics import Dynamics
from maze_gaze_env.task.field import Field

# In screen pixels.
_BLOCK = 16  # video codecs want multiples of this
_LEAST_SIDE = 432
_LEAST_SCALE = 3  # for a maze pixel
_HEADER = 32
_TITLE_HEIGHT = 28

_GAZE_RING = 1.3  # its radius, in a panel's units


def render(dynamics: Dynamics, rows: Iterable[int], maps: Mapping[str, np.ndarray] | None = None) -> list[np.ndarray]:
    """RGB frames of the episodes in `rows`. Each of `maps`, (n, 57, 57), gets a panel of its own."""
    dynamics.require_started()
    if maps is None:
        maps = {}
    observations, infos = dynamics.report()

    side = max(_LEAST_SIDE, _BLOCK * math.ceil(side_for(dynamics.field, _LEAST_SCALE) / _BLOCK))
    frames = []
    for row in rows:
        step = dynamics.steps[row]
        titles = [f"saccade {step} of {dynamics.settings.saccades}", "through the fovea", *maps]
        surface = pygame.Surface((side * len(titles), _HEADER + side))
        surface.fill(palette.BACKGROUND)
        maze_panel, fovea_panel, *map_panels = _row_of_panels(surface, len(titles), dynamics.field)

        maze_panel.maze(dynamics.mazes[row])
        maze_panel.ball(infos["ball"][row])
        maze_panel.scanpath(dynamics.scanpath[row, : step + 1], palette.GAZE)

        fovea_panel.seen(observations["image"][row, 0], dynamics.settings.fovea)
        for panel, batch in zip(map_panels, maps.values(), strict=True):
            panel.heat(batch[row])
        for panel in (fovea_panel, *map_panels):
            panel.ring(infos["gaze"][row], palette.GAZE, _GAZE_RING)

        for panel, title in zip([maze_panel, fovea_panel, *map_panels], titles, strict=True):
            write(surface, title, panel.rect.midtop, _TITLE_HEIGHT)
        frames.append(_as_array(surface))
    return frames


def _row_of_panels(surface: pygame.Surface, count: int, field: Field) -> list[Panel]:
    side = surface.width // count
    squares = [pygame.Rect(side * column, _HEADER, side, side) for column in range(count)]
    return [Panel(surface, square, field) for square in squares]


def _as_array(surface: pygame.Surface) -> np.ndarray:
    """(height, width, RGB), which the caller may write to."""
    pixels = np.frombuffer(pygame.image.tobytes(surface, "RGB"), np.uint8)
    return pixels.reshape(surface.height, surface.width, 3).copy()
