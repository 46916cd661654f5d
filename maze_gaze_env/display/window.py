"""The one window."""

import os

import numpy as np
import pygame

from maze_gaze_env.support import palette

_clock = pygame.time.Clock()


class NoDisplay(OSError):
    """There is no screen to show a window on."""


def open_window(size: tuple[int, int] = (720, 800)) -> pygame.Surface:
    """The window's surface, opening it if need be."""
    if surface := pygame.display.get_init() and pygame.display.get_surface():
        return surface
    try:
        pygame.display.init()
        # With no display, SDL falls back to a driver that shows nothing, and nobody would be told.
        hidden = pygame.display.get_driver() in ("offscreen", "dummy") and not os.environ.get("SDL_VIDEODRIVER")
    except pygame.error:
        hidden = True
    if hidden:
        close()
        raise NoDisplay("there is no display to open a window on")
    pygame.display.set_caption("maze-gaze")
    return pygame.display.set_mode(size, pygame.RESIZABLE)


def show(frame: np.ndarray, fps: float) -> bool:
    """Show an RGB frame, at most `fps` a second. Returns False once the user has asked to close the window."""
    image = pygame.surfarray.make_surface(frame.swapaxes(0, 1))
    surface = open_window(image.get_size())
    events = pygame.event.get()
    place = image.get_rect().fit(surface.get_rect())
    surface.fill(palette.BACKGROUND)
    surface.blit(pygame.transform.smoothscale(image, place.size), place)
    pygame.display.flip()
    _clock.tick(fps)
    return not any(map(asks_to_quit, events))


def asks_to_quit(event: pygame.Event) -> bool:
    return event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE)


def close() -> None:
    pygame.display.quit()
