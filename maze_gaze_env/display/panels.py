"""A square view of the field, and the things that are drawn in one."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pygame

from maze_gaze_env.mazes import Maze
from maze_gaze_env.support import palette
from maze_gaze_env.task.field import Field
from maze_gaze_env.task.fovea import Fovea

_SPAN = 1.2  # of the maze's width: room for gazes just past its edge


def write(
    surface: pygame.Surface, text: str, center: Sequence[float], height: float, colour: str = palette.TEXT
) -> None:
    image = _lettering(text, max(8, round(height)), colour)
    surface.blit(image, image.get_rect(center=(round(center[0]), round(center[1]))))


@lru_cache(maxsize=256)
def _lettering(text: str, height: int, colour: str) -> pygame.Surface:
    pygame.font.init()  # each time, since any other environment's close() may have quit pygame
    return pygame.font.Font(None, height).render(text, True, colour)


class Panel:
    def __init__(self, surface: pygame.Surface, rect: pygame.Rect, field: Field) -> None:
        self.surface, self.rect, self.field = surface, rect, field
        self.scale = max(1, int(rect.width / (_SPAN * field.side)))  # whole, so that all corridors are as wide
        self.unit = rect.width / 48  # for marks, whatever the maze's size

    def to_screen(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels - self.field.center) * self.scale + self.rect.center

    def to_pixels(self, screen: Sequence[int]) -> np.ndarray:
        return (np.array(screen) - self.rect.center) / self.scale + self.field.center

    def maze(self, maze: Maze) -> None:
        """The whole maze with its solution."""
        shades = maze.image.copy()
        x, y = np.vstack([maze.path, (maze.path[1:] + maze.path[:-1]) // 2]).T
        shades[y, x] = 2
        self._image(_rgb(palette.WALL, palette.OPEN, palette.PATH)[shades])
        self.ring(maze.entrance, palette.ENTRANCE)
        self.ring(maze.exit, palette.EXIT)

    def seen(self, image: np.ndarray, fovea: Fovea) -> None:
        """What the fovea delivers. Black is one standard deviation below a wall, and dim values are lifted."""
        grey = np.interp(image, [-fovea.noise, 0.35, 1], [0, 150, 255]).astype(np.uint8)
        self._image(grey[..., None].repeat(3, 2))

    def heat(self, values: np.ndarray) -> None:
        """The part of a map on the field's pixels that lies over the maze."""
        margin = -int(self.field.grid[0])
        values = values[margin:-margin, margin:-margin]
        level = np.sqrt(values / max(values.max(), 1e-300))
        channels = _rgb(palette.WALL, palette.PATH, palette.BALL).T
        self._image(np.stack([np.interp(level, [0, 0.6, 1], channel) for channel in channels], 2).astype(np.uint8))

    def scanpath(self, xy: np.ndarray, colour: str) -> None:
        """Numbered fixations. One that stays where the last was gets no mark of its own."""
        points = self._within(xy)
        marks = [0]
        for i in range(1, len(points)):
            if np.linalg.norm(points[i] - points[marks[-1]]) > 1.2 * self.unit:
                marks.append(i)
        for a, b in zip(points[:-1].tolist(), points[1:].tolist(), strict=True):
            pygame.draw.aaline(self.surface, colour, a, b, max(1, round(self.unit / 3.5)))
        for i in marks:
            pygame.draw.aacircle(self.surface, colour, points[i].tolist(), self.unit)
            write(self.surface, str(i), points[i].tolist(), 1.9 * self.unit, palette.BACKGROUND)

    def ball(self, xy: np.ndarray) -> None:
        """Wider than a fixation, so that it still shows under one."""
        pygame.draw.aacircle(self.surface, palette.BALL, self._within(xy).tolist(), 1.3 * self.unit)

    def ring(self, xy: np.ndarray, colour: str, radius: float = 1.6) -> None:
        width = max(2, round(self.unit / 3.5))
        pygame.draw.aacircle(self.surface, colour, self._within(xy).tolist(), radius * self.unit, width)

    def _within(self, xy: np.ndarray) -> np.ndarray:
        low, high = np.add(self.rect.topleft, self.unit), np.subtract(self.rect.bottomright, self.unit)
        return self.to_screen(xy).clip(low, high)

    def _image(self, rgb: np.ndarray) -> None:
        image = pygame.transform.scale_by(pygame.surfarray.make_surface(rgb.swapaxes(0, 1)), self.scale)
        self.surface.set_clip(self.rect)
        self.surface.blit(image, image.get_rect(center=self.rect.center))
        self.surface.set_clip(None)


def _rgb(*colours: str) -> np.ndarray:
    return np.array([tuple(pygame.Color(colour))[:3] for colour in colours], np.uint8)
