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
_GAZE_RING = 0.9  # its radius, in a panel's units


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
    saccades: int | None = None  # by default, as many as the maze's size gives

    @property
    def looks(self) -> int:
        if self.saccades is None:
            return Field(self.block.maze.size).saccades
        return self.saccades

    def run(self) -> None:
        """Play until the block ends or the window is closed."""
        window.open_window()
        try:
            screen.message("Find the exit", *self._instructions(), prompt="Click or press Space to start. Esc quits.")
            while not self.block.finished:
                self._trial()
                if self._break_is_due():
                    screen.message("Take a break", self._progress(), prompt="Click or press Space to go on.")
            screen.message("That was the last maze. Thank you!", prompt="Click or press Space to close.")
        except screen.Quit:
            pass
        finally:
            window.close()

    def _break_is_due(self) -> bool:
        if self.break_every == 0 or self.block.finished:
            return False
        return len(self.block.done) % self.break_every == 0

    def _instructions(self) -> list[str]:
        lines = [
            "One bright way leads from the red ring to the border.",
            "You see clearly only where you look.",
        ]
        if self.free:
            lines.append("The mouse is your gaze: move it along the corridor.")
            lines.append("Click on the exit when you have found it.")
        else:
            lines.append(f"Click to look somewhere. You have {self.looks} looks.")
            lines.append("Once you are looking at the exit, press Space.")
        if self.block.done:
            lines.append(self._progress())
        return lines

    def _progress(self) -> str:
        return f"{len(self.block.done)} of {len(self.block.order)} mazes are done."

    def _trial(self) -> None:
        seeds = np.random.SeedSequence([self.seed, self.block.trial_number])
        seed = int(seeds.generate_state(1)[0])
        attempt = Attempt(self.block.maze, self.fovea, self.free, seed, self.looks)
        if self.free:
            self._follow_pointer(attempt)
        else:
            self._follow_clicks(attempt)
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
            if attempt.looks_left > 0:
                hint = f"{counted(attempt.looks_left, 'look')} left. Space: I am looking at the exit."
            else:
                hint = "No looks left. Press Space."
            self._draw(attempt, panel, hint)

    def _follow_pointer(self, attempt: Attempt) -> None:
        entrance = attempt.maze.entrance
        pygame.mouse.set_pos(screen.panel(attempt.field).to_screen(entrance).tolist())
        has_moved = False  # until it has, pygame may still give the pointer's old position
        for events in screen.frames():
            panel = screen.panel(attempt.field)
            if any(event.type == pygame.MOUSEMOTION for event in events):
                has_moved = True
            if has_moved:
                attempt.look(panel.to_pixels(pygame.mouse.get_pos()))
            else:
                attempt.look(entrance)

            if any(map(screen.goes_on, events)) and attempt.seconds > _DOUBLE_CLICK_S:
                return
            if attempt.looks_left == 0:
                return
            self._draw(attempt, panel, "Click on the exit.")

    def _draw(self, attempt: Attempt, panel: Panel, hint: str) -> None:
        panel.seen(attempt.obs["image"][0], self.fovea)
        panel.ring(attempt.maze.entrance, palette.ENTRANCE)
        panel.ring(attempt.info["gaze"], palette.GAZE, _GAZE_RING)
        screen.captions(panel, f"Maze {self.block.trial_number} of {len(self.block.order)}", hint)

    def _review(self, attempt: Attempt, players_scanpath: np.ndarray) -> None:
        legend = "Orange: you."
        rivals_scanpath = None
        if self.rival is not None:
            legend += f" Pink: {self.rival.name}."
            rivals_scanpath = self.rival.scanpath(attempt.maze)

        if attempt.info["is_success"]:
            verdict = "You found the exit"
            verdict_colour = palette.EXIT
        else:
            verdict = "The exit was at the green ring"
            verdict_colour = palette.TEXT

        def draw() -> None:
            panel = screen.panel(attempt.field)
            panel.maze(attempt.maze)
            if rivals_scanpath is not None:
                panel.scanpath(rivals_scanpath, palette.RIVAL)
            panel.scanpath(players_scanpath, palette.GAZE)
            screen.captions(panel, verdict, f"{legend} Click or press Space.", verdict_colour)

        screen.wait(draw)
