"""The course of `maze-gaze play`: instructions, trials, solutions and breaks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pygame

from maze_gaze_env.display import window
from maze_gaze_env.display.panels import Panel
from maze_gaze_env.mazes import Maze
from maze_gaze_env.play import screen
from maze_gaze_env.play.attempt import Attempt
from maze_gaze_env.play.block import Block
from maze_gaze_env.support import palette
from maze_gaze_env.support.words import counted
from maze_gaze_env.task.field import Field
from maze_gaze_env.task.fovea import Fovea

_DOUBLE_CLICK_S = 0.3  # one that started a trial must not end it too


class Rival(NamedTuple):
    """An agent whose scanpath is shown beside the player's."""

    name: str
    scanpath: Callable[[Maze], np.ndarray]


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
            screen.message("Find the exit", *self._instructions(), prompt="Click or press Space to start. Esc quits.")
            while not self.block.finished:
                self._trial()
                if self.break_every and len(self.block.done) % self.break_every == 0 and not self.block.finished:
                    screen.message("Take a break", self._progress(), prompt="Click or press Space to go on.")
            screen.message("That was the last maze. Thank you!", prompt="Click or press Space to close.")
        except screen.Quit:
            pass
        finally:
            window.close()

    def _instructions(self) -> list[str]:
        lines = ["One bright corridor leads from the red ring to the border.", "You see clearly only where you look."]
        if self.free:
            lines.append("The mouse is your gaze: move it along the corridor.")
            lines.append("Click on the exit when you have found it.")
        else:
            lines.append(f"Click to look somewhere. You have {Field(self.block.maze.size).saccades} looks.")
            lines.append("Once you are looking at the exit, press Space.")
        return [*lines, self._progress()] if self.block.done else lines

    def _progress(self) -> str:
        return f"{len(self.block.done)} of {len(self.block.order)} mazes are done."

    def _trial(self) -> None:
        seed = int(np.random.SeedSequence([self.seed, len(self.block.done) + 1]).generate_state(1)[0])
        attempt = Attempt(self.block.maze, self.fovea, self.free, seed)
        (self._follow_pointer if self.free else self._follow_clicks)(attempt)
        trial, detector = attempt.finish()
        self.block.record(trial, detector)
        if self.feedback:
            self._review(attempt, trial.xy)

    def _follow_clicks(self, attempt: Attempt) -> None:
        for events in screen.frames():
            panel = screen.panel(attempt.field)
            for click in filter(screen.is_click, events):
                attempt.look(panel.to_pixels(click.pos))
            if any(map(screen.is_space, events)) and attempt.seconds > _DOUBLE_CLICK_S:
                return
            hint = f"{counted(attempt.looks_left, 'look')} left. Space: I am looking at the exit."
            self._draw(attempt, panel, hint if attempt.looks_left else "No looks left. Press Space.")

    def _follow_pointer(self, attempt: Attempt) -> None:
        entrance, moved = attempt.maze.entrance, False
        pygame.mouse.set_pos(screen.panel(attempt.field).to_screen(entrance).tolist())
        for events in screen.frames():
            panel = screen.panel(attempt.field)
            moved |= any(event.type == pygame.MOUSEMOTION for event in events)
            attempt.look(panel.to_pixels(pygame.mouse.get_pos()) if moved else entrance)
            answered = any(map(screen.goes_on, events))
            if (answered and attempt.seconds > _DOUBLE_CLICK_S) or not attempt.looks_left:
                return
            self._draw(attempt, panel, "Click on the exit.")

    def _draw(self, attempt: Attempt, panel: Panel, hint: str) -> None:
        panel.seen(attempt.obs["image"][0], self.fovea)
        panel.ring(attempt.maze.entrance, palette.ENTRANCE)
        panel.ring(attempt.info["gaze"], palette.GAZE, radius=0.9)
        screen.captions(panel, f"Maze {len(self.block.done) + 1} of {len(self.block.order)}", hint)

    def _review(self, attempt: Attempt, own: np.ndarray) -> None:
        scanpaths, key = [(own, palette.GAZE)], "Orange: you."
        if self.rival:
            scanpaths.insert(0, (self.rival.scanpath(attempt.maze), palette.RIVAL))
            key += f" Pink: {self.rival.name}."
        found = attempt.info["is_success"]
        verdict = "You found the exit" if found else "The exit was at the green ring"

        def draw() -> None:
            panel = screen.panel(attempt.field)
            panel.maze(attempt.maze)
            for xy, colour in scanpaths:
                panel.scanpath(xy, colour)
            screen.captions(panel, verdict, f"{key} Click or press Space.", palette.EXIT if found else palette.TEXT)

        screen.wait(draw)
