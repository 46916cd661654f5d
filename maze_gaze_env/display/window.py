"""The one window."""

import os

import numpy as np
import pygame

from maze_gaze_env.display.panels import as_surface
from maze_gaze_env.support import palette

_UNSEEN_DRIVERS = ("offscreen", "dummy")

_clock = pygame.time.Clock()


class NoDisplay(OSError):
    """There is no screen to show a window on."""


def open_window(size: tuple[int, int] = (720, 800)) -> pygame.Surface:
    """The window's surface, opening it if need be."""
    if pygame.display.get_init():
        surface = pygame.display.get_surface()
        if surface is not None:
            return surface
    if not _connect_to_display():
        close()
        raise NoDisplay("there is no display to open a window on")
    pygame.display.set_caption("maze-gaze")
    desktop = pygame.Rect(0, 0, *pygame.display.get_desktop_sizes()[0])
    wanted = pygame.Rect(0, 0, *size)
    if not desktop.contains(wanted):
        wanted = wanted.fit(desktop)
    return pygame.display.set_mode(wanted.size, pygame.RESIZABLE)


def _connect_to_display() -> bool:
    """Whether there is one. With none, SDL falls back to a driver that shows nothing, and nobody would be told."""
    try:
        pygame.display.init()
    except pygame.error:
        return False
    user_chose_driver = os.environ.get("SDL_VIDEODRIVER", "") != ""
    return user_chose_driver or pygame.display.get_driver() not in _UNSEEN_DRIVERS


def show(frame: np.ndarray, fps: float) -> bool:
    """Show an RGB frame, at most `fps` a second. Returns False once the user has asked to close the window."""
    image = as_surface(frame)
    surface = open_window(image.get_size())
    events = pygame.event.get()
    place = image.get_rect().fit(surface.get_rect())
    surface.fill(palette.BACKGROUND)
    surface.blit(pygame.transform.smoothscale(image, place.size), place)
    pygame.display.flip()
    _clock.tick(fps)
    return not any(map(asks_to_quit, events))


def asks_to_quit(event: pygame.Event) -> bool:
    if event.type == pygame.KEYDOWN:
        return event.key == pygame.K_ESCAPE
    return event.type == pygame.QUIT


def close() -> None:
    pygame.display.quit()
