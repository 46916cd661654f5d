"""A square view of the field, and the things that are drawn in one."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pygame

from maze_gaze_env.mazes import Maze
from maze_gaze_env.support import palette
from maze_gaze_env.task.field import Field
from maze_gaze_env.task.fovea import Fovea

_SPAN = 1.2  # of the maze's width: room for gazes just past its edge
_LEAST_TEXT_HEIGHT = 8  # screen pixels

# Marks are measured in units, so that they look alike in any panel. A fixation's radius is one unit.
_UNITS_ACROSS = 48
_MOST_UNIT = 1.8  # maze pixels, or in a large maze a mark would hide the corridors
_LEAST_UNIT = 4  # screen pixels
_LINE_WIDTH = 1 / 3.5
_NUMBER_HEIGHT = 1.9
_BALL_RADIUS = 1.3  # wider than a fixation, so that it still shows under one
_RING_RADIUS = 1.6
_LEAST_SACCADE = 1.2  # after a shorter one, a fixation gets no mark of its own

# A seen value this dim is lifted this far, from a wall's shade to a corridor's.
_DIM_VALUE = 0.35
_DIM_LEVEL = 0.7

_HEAT_COLOURS = (palette.WALL, palette.PATH, palette.BALL)
_HEAT_LEVELS = (0, 0.6, 1)
_LEAST_PEAK = 1e-300  # so that a map of zeros can be drawn


def write(
    surface: pygame.Surface, text: str, center: Sequence[float], height: float, colour: str = palette.TEXT
) -> None:
    image = _lettering(text, max(_LEAST_TEXT_HEIGHT, round(height)), colour)
    x, y = center
    surface.blit(image, image.get_rect(center=(round(x), round(y))))


@lru_cache(maxsize=256)
def _lettering(text: str, height: int, colour: str) -> pygame.Surface:
    pygame.font.init()  # each time, since any other environment's close() may have quit pygame
    return pygame.font.Font(None, height).render(text, antialias=True, color=colour)


def side_for(field: Field, scale: int) -> int:
    """The least side of a panel that gives each maze pixel `scale` screen pixels."""
    return math.ceil(_SPAN * field.side * scale)


class Panel:
    """The square `rect` of `surface`. Positions given to it are in maze pixels."""

    def __init__(self, surface: pygame.Surface, rect: pygame.Rect, field: Field) -> None:
        self.surface = surface
        self.rect = rect
        self.field = field
        # Screen pixels in a maze pixel. Whole, so that all corridors are as wide.
        self.scale = max(1, int(rect.width / (_SPAN * field.side)))
        self.unit = min(rect.width / _UNITS_ACROSS, max(_MOST_UNIT * self.scale, _LEAST_UNIT))

    def to_screen(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels - self.field.center) * self.scale + self.rect.center

    def to_pixels(self, screen: Sequence[int]) -> np.ndarray:
        return (np.array(screen) - self.rect.center) / self.scale + self.field.center

    def maze(self, maze: Maze) -> None:
        """The whole maze with its solution."""
        wall_and_open = _rgb(palette.WALL, palette.OPEN)
        picture = wall_and_open[maze.image]
        passages = (maze.path[1:] + maze.path[:-1]) // 2
        x, y = np.vstack([maze.path, passages]).T
        picture[y, x] = _rgb(palette.PATH)
        self._image(picture)
        self.ring(maze.entrance, palette.ENTRANCE)
        self.ring(maze.exit, palette.EXIT)

    def seen(self, image: np.ndarray, fovea: Fovea) -> None:
        """What the fovea delivers, in the maze's own two shades. Dim values are lifted."""
        level = np.interp(image, [-fovea.noise / 2, _DIM_VALUE, 1], [0, _DIM_LEVEL, 1])
        wall, corridor = _rgb(palette.WALL, palette.OPEN).astype(np.float32)
        self._image(np.rint(wall + level[..., None] * (corridor - wall)).astype(np.uint8))

    def heat(self, values: np.ndarray) -> None:
        """The part of a map on the field's pixels that lies over the maze."""
        margin = -int(self.field.grid[0])
        over_maze = values[margin:-margin, margin:-margin]
        peak = max(over_maze.max(), _LEAST_PEAK)
        level = np.sqrt(over_maze / peak)  # lifts faint values
        channels = [np.interp(level, _HEAT_LEVELS, channel) for channel in _rgb(*_HEAT_COLOURS).T]
        self._image(np.stack(channels, axis=2).astype(np.uint8))

    def scanpath(self, xy: np.ndarray, colour: str) -> None:
        """Numbered fixations, joined by their saccades."""
        points = self._on_panel(xy)
        width = max(1, round(_LINE_WIDTH * self.unit))
        for start, end in pairwise(points.tolist()):
            pygame.draw.aaline(self.surface, colour, start, end, width)
        for number in self._worth_marking(points):
            point = points[number].tolist()
            pygame.draw.aacircle(self.surface, colour, point, self.unit)
            write(self.surface, str(number), point, _NUMBER_HEIGHT * self.unit, palette.BACKGROUND)

    def ball(self, xy: np.ndarray) -> None:
        point = self._on_panel(xy).tolist()
        pygame.draw.aacircle(self.surface, palette.BACKGROUND, point, _BALL_RADIUS * self.unit + 1)  # an outline
        pygame.draw.aacircle(self.surface, palette.BALL, point, _BALL_RADIUS * self.unit)

    def ring(self, xy: np.ndarray, colour: str, radius: float = _RING_RADIUS) -> None:
        width = max(2, round(_LINE_WIDTH * self.unit))
        pygame.draw.aacircle(self.surface, colour, self._on_panel(xy).tolist(), radius * self.unit, width)

    def _worth_marking(self, points: np.ndarray) -> list[int]:
        marked = [0]
        for number in range(1, len(points)):
            from_last_mark = np.linalg.norm(points[number] - points[marked[-1]])
            if from_last_mark > _LEAST_SACCADE * self.unit:
                marked.append(number)
        return marked

    def _on_panel(self, xy: np.ndarray) -> np.ndarray:
        """In screen pixels. A position off the panel is drawn at its edge."""
        low = np.add(self.rect.topleft, self.unit)
        high = np.subtract(self.rect.bottomright, self.unit)
        return self.to_screen(xy).clip(low, high)

    def _image(self, rgb: np.ndarray) -> None:
        image = pygame.transform.scale_by(as_surface(rgb), self.scale)
        self.surface.set_clip(self.rect)
        self.surface.blit(image, image.get_rect(center=self.rect.center))
        self.surface.set_clip(None)


def as_surface(rgb: np.ndarray) -> pygame.Surface:
    """From an array (height, width, RGB). pygame wants the width first."""
    return pygame.surfarray.make_surface(rgb.swapaxes(0, 1))


def _rgb(*colours: str) -> np.ndarray:
    """(colours, RGB)"""
    parsed = [pygame.Color(colour) for colour in colours]
    return np.array([(colour.r, colour.g, colour.b) for colour in parsed], np.uint8)
