"""The game's window: frames, the maze's panel, captions and messages."""

from collections.abc import Callable, Iterator

import pygame

from maze_gaze_env.display.panels import Panel, write
from maze_gaze_env.display.window import asks_to_quit, open_window
from maze_gaze_env.support import palette
from maze_gaze_env.task.field import Field

FPS = 60

# A message is laid out in shares of the window's shorter side, downward from its centre.
_TITLE_Y = -0.22
_FIRST_LINE_Y = -0.1
_LINE_SPACING = 0.06
_TITLE_HEIGHT = 1 / 13
_LINE_HEIGHT = 1 / 24

_PANEL_PERCENT = 90  # of the window's height, at most. The rest is for the captions
_CAPTION_HEIGHT = 1 / 18  # of the panel's side
_HINT_HEIGHT = 1 / 25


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
        x, y = surface.get_rect().center
        side = min(surface.get_size())
        write(surface, title, (x, y + _TITLE_Y * side), _TITLE_HEIGHT * side)

        line_y = y + _FIRST_LINE_Y * side
        for line in lines:
            write(surface, line, (x, line_y), _LINE_HEIGHT * side)
            line_y += _LINE_SPACING * side
        prompt_y = line_y + _LINE_SPACING * side  # after a blank line
        write(surface, prompt, (x, prompt_y), _LINE_HEIGHT * side, palette.GAZE)

    wait(draw)


def panel(field: Field) -> Panel:
    """As large as the window now allows, with room for the captions."""
    surface = open_window()
    side = min(surface.width, surface.height * _PANEL_PERCENT // 100)
    left = (surface.width - side) // 2
    top = (surface.height - side) // 2
    return Panel(surface, pygame.Rect(left, top, side, side), field)


def captions(panel: Panel, title: str, hint: str, colour: str = palette.TEXT) -> None:
    write(panel.surface, title, panel.rect.midtop, _CAPTION_HEIGHT * panel.rect.width, colour)
    write(panel.surface, hint, panel.rect.midbottom, _HINT_HEIGHT * panel.rect.width, palette.MUTED)


def goes_on(event: pygame.Event) -> bool:
    return is_click(event) or is_space(event)


def is_click(event: pygame.Event) -> bool:
    return event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT


def is_space(event: pygame.Event) -> bool:
    return event.type == pygame.KEYDOWN and event.key in (pygame.K_SPACE, pygame.K_RETURN)
