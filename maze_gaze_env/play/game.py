"""The screens of `maze-gaze play`."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pygame

from maze_gaze_env import palette
from maze_gaze_env.display import window
from maze_gaze_env.display.panels import Panel, write
from maze_gaze_env.field import Field
from maze_gaze_env.fovea import Fovea
from maze_gaze_env.mazes import Maze
from maze_gaze_env.play.attempt import FPS, Attempt
from maze_gaze_env.play.block import Block
from maze_gaze_env.settings import MAX_SACCADES

Rival = tuple[str, Callable[[Maze], np.ndarray]]  # an agent's name, and its scanpath on a maze
Line = tuple[str, str]  # text and colour


class _Quit(Exception):
    pass


@dataclass
class Game:
    block: Block
    fovea: Fovea
    free: bool = False
    rival: Rival | None = None
    feedback: bool = True
    break_every: int = 50
    seed: int = 0

    def run(self) -> None:
        """Play until the block ends or the window is closed."""
        window.open_window()
        try:
            self._message(*self._instructions(), "Click or press Space to start. Esc quits.")
            while not self.block.finished:
                self._trial()
                if self.break_every and len(self.block.done) % self.break_every == 0 and not self.block.finished:
                    self._message("Take a break", self._progress(), "Click or press Space to go on.")
            self._message("That was the last maze. Thank you!", "Click or press Space to close.")
        except _Quit:
            pass
        finally:
            window.close()

    def _instructions(self) -> list[str]:
        how = ["The mouse is your gaze: move it along the corridor.", "Click on the exit when you have found it."]
        if not self.free:
            how = [
                f"Click to look somewhere. You have {MAX_SACCADES} looks.",
                "Once you are looking at the exit, press Space.",
            ]
        resumed = [self._progress()] if self.block.done else []
        return [
            "Find the exit",
            "One bright corridor leads from the red ring to the border.",
            "You see clearly only where you look.",
            *how,
            *resumed,
        ]

    def _progress(self) -> str:
        return f"{len(self.block.done)} of {len(self.block.order)} mazes are done."

    def _trial(self) -> None:
        maze, number = self.block.maze, len(self.block.done) + 1
        seed = int(np.random.SeedSequence([self.seed, number]).generate_state(1)[0])
        attempt = Attempt(maze, self.fovea, self.free, seed, time.perf_counter())
        attempt.start, moved = time.perf_counter(), False  # making the environment took a moment
        if self.free:
            pygame.mouse.set_pos(self._panel(maze).to_screen(maze.entrance).tolist())
        for events in self._frames():
            panel = self._panel(maze)
            for event in events:
                moved |= event.type == pygame.MOUSEMOTION
                if _is_click(event) and not attempt.spent:
                    attempt.look(panel.to_pixels(event.pos), time.perf_counter())
            if self.free and not attempt.spent:
                attempt.look(panel.to_pixels(pygame.mouse.get_pos()) if moved else maze.entrance, time.perf_counter())
            # A double click that started the trial must not end it too.
            if (
                any(_is_space(e) or (self.free and _is_click(e)) for e in events)
                and time.perf_counter() - attempt.start > 0.3
            ):
                break
            if self.free and attempt.spent:
                break
            panel.seen(attempt.obs["image"][0], self.fovea)
            panel.ring(maze.entrance, palette.ENTRANCE)
            panel.ring(attempt.info["gaze"], palette.GAZE, radius=0.9)
            hint = (
                f"{attempt.saccades_left} looks left. Space: I am looking at the exit."
                if not attempt.spent
                else "No looks left. Press Space."
            )
            self._captions(
                (f"Maze {number} of {len(self.block.order)}", palette.TEXT),
                ("Click on the exit." if self.free else hint, palette.MUTED),
            )
        trial, detector = attempt.finish(time.perf_counter())
        self.block.record(trial, detector)
        if self.feedback:
            self._review(maze, trial.xy, attempt.info["is_success"])

    def _review(self, maze: Maze, own: np.ndarray, found: bool) -> None:
        theirs = self.rival[1](maze) if self.rival else None
        verdict = ("You found the exit", palette.EXIT) if found else ("The exit was at the green ring", palette.TEXT)
        key = f"Orange: you.{f' Pink: {self.rival[0]}.' if self.rival else ''} Click or press Space."

        def draw() -> None:
            panel = self._panel(maze)
            panel.maze(maze)
            if theirs is not None:
                panel.scanpath(theirs, palette.RIVAL)
            panel.scanpath(own, palette.GAZE)
            self._captions(verdict, (key, palette.MUTED))

        self._wait(draw)

    def _message(self, title: str, *lines: str) -> None:
        def draw() -> None:
            (x, y), side = self._surface.get_rect().center, min(self._surface.get_size())
            write(self._surface, title, (x, y - 0.22 * side), side / 13)
            for i, line in enumerate(lines, 1):
                last = i == len(lines)
                write(
                    self._surface,
                    line,
                    (x, y + side * (0.06 * (i + last) - 0.16)),
                    side / 24,
                    palette.GAZE if last else palette.TEXT,
                )

        self._wait(draw)

    def _wait(self, draw: Callable[[], None]) -> None:
        for events in self._frames():
            if any(_is_click(event) or _is_space(event) for event in events):
                return
            draw()

    def _frames(self) -> Iterator[list[pygame.Event]]:
        """Yield each frame's events, with the surface cleared for drawing."""
        clock = pygame.time.Clock()
        while True:
            events = pygame.event.get()
            if any(map(window.asks_to_quit, events)):
                raise _Quit
            self._surface.fill(palette.BACKGROUND)
            yield events
            pygame.display.flip()
            clock.tick(FPS)

    @property
    def _surface(self) -> pygame.Surface:
        return window.open_window()

    def _panel(self, maze: Maze) -> Panel:
        width, height = self._surface.get_size()
        side = min(width, height * 9 // 10)
        return Panel(
            self._surface, pygame.Rect((width - side) // 2, (height - side) // 2, side, side), Field(maze.size)
        )

    def _captions(self, top: Line, bottom: Line) -> None:
        width, height = self._surface.get_size()
        side = min(width, height * 9 // 10)
        for (text, colour), y, size in [(top, -0.5, 18), (bottom, 0.5, 25)]:
            write(self._surface, text, (width / 2, height / 2 + y * side), side / size, colour)


def _is_click(event: pygame.Event) -> bool:
    return event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT


def _is_space(event: pygame.Event) -> bool:
    return event.type == pygame.KEYDOWN and event.key in (pygame.K_SPACE, pygame.K_RETURN)
