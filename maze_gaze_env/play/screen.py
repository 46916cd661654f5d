"""The game's window: frames, the maze's panel, captions and messages."""

from collections.abc import Callable, Iterator

import pygame

from maze_gaze_env.display.panels import Panel, write
from maze_gaze_env.display.window import asks_to_quit, open_window
from maze_gaze_env.support import palette
from maze_gaze_env.task.field import Field

FPS = 60


class Quit(Exception):
    """The player has closed the window."""


def frames() -> Iterator[list[pygame.Event]]:
    """Yield each frame's events, with the window cleared for drawing."""
    clock = pygame.time.Clock()
    while True:
        events = pygame.event.get()
        if any(map(asks_to_quit, events)):
            raise Quit
        open_window().fill(palette.BACKGROUND)
        yield events
        pygame.display.flip()
        clock.tick(FPS)


def wait(draw: Callable[[], None]) -> None:
    """Draw until a click or Space."""
    for events in frames():
        if any(map(goes_on, events)):
            return
        draw()


def message(title: str, *lines: str, prompt: str) -> None:
    def draw() -> None:
        surface = open_window()
        (x, y), side = surface.get_rect().center, min(surface.get_size())
        write(surface, title, (x, y - 0.22 * side), side / 13)
        for i, line in enumerate(lines):
            write(surface, line, (x, y + side * (0.06 * i - 0.1)), side / 24)
        write(surface, prompt, (x, y + side * (0.06 * len(lines) - 0.04)), side / 24, palette.GAZE)

    wait(draw)


def panel(field: Field) -> Panel:
    """As large as the window now allows, with room for the captions."""
    surface = open_window()
    side = min(surface.width, surface.height * 9 // 10)
    return Panel(surface, pygame.Rect((surface.width - side) // 2, (surface.height - side) // 2, side, side), field)


def captions(panel: Panel, title: str, hint: str, colour: str = palette.TEXT) -> None:
    write(panel.surface, title, panel.rect.midtop, panel.rect.width / 18, colour)
    write(panel.surface, hint, panel.rect.midbottom, panel.rect.width / 25, palette.MUTED)


def goes_on(event: pygame.Event) -> bool:
    return is_click(event) or is_space(event)


def is_click(event: pygame.Event) -> bool:
    return event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT


def is_space(event: pygame.Event) -> bool:
    return event.type == pygame.KEYDOWN and event.key in (pygame.K_SPACE, pygame.K_RETURN)
