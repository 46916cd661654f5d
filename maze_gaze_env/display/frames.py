"""An episode's picture: the maze with fixations and ball, beside what the fovea delivers."""

from collections.abc import Iterable, Mapping

import numpy as np
import pygame

from maze_gaze_env.display.panels import Panel, write
from maze_gaze_env.support import palette
from maze_gaze_env.task.dynamics import Dynamics

_SIDE, _HEADER = 432, 32  # multiples of 16, which video codecs want


def render(world: Dynamics, rows: Iterable[int], maps: Mapping[str, np.ndarray] | None = None) -> list[np.ndarray]:
    """RGB frames of the episodes in `rows`. Each of `maps`, (n, 57, 57), gets a panel of its own."""
    world.require_started()
    observation, info = world.report()
    maps, frames = maps or {}, []
    for i in rows:
        step, budget = world.steps[i], world.settings.saccades
        titles = [f"saccade {step} of {budget}", "through the fovea", *maps]
        surface = pygame.Surface((_SIDE * len(titles), _SIDE + _HEADER))
        surface.fill(palette.BACKGROUND)
        whole, seen, *others = (
            Panel(surface, pygame.Rect(_SIDE * k, _HEADER, _SIDE, _SIDE), world.field) for k in range(len(titles))
        )
        whole.maze(world.mazes[i])
        whole.ball(info["ball"][i])
        whole.scanpath(world.scanpath[i, : step + 1], palette.GAZE)
        seen.seen(observation["image"][i, 0], world.settings.fovea)
        for panel, values in zip(others, maps.values(), strict=True):
            panel.heat(values[i])
        for panel in (seen, *others):
            panel.ring(info["gaze"][i], palette.GAZE, radius=1.3)
        for k, title in enumerate(titles):
            write(surface, title, (_SIDE * (k + 0.5), _HEADER), 28)
        pixels = np.frombuffer(pygame.image.tobytes(surface, "RGB"), np.uint8)
        frames.append(pixels.reshape(surface.height, surface.width, 3).copy())
    return frames
