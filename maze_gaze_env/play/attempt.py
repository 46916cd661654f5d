"""One person's go at one maze, through the same `step` as any agent."""

import time
from dataclasses import asdict
from typing import Any

import numpy as np

from maze_gaze_env.env import MazeGazeEnv
from maze_gaze_env.mazes import Maze
from maze_gaze_env.play.screen import FPS
from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.scanpaths.detection import Detector, Trace
from maze_gaze_env.task.field import PIXELS_PER_DEGREE, Field
from maze_gaze_env.task.fovea import Fovea

_FREE_FRAMES = 10_000
_POINTER = Detector(smoothing_ms=20, threshold=4)  # a hand is far slower than an eye


class Attempt:
    """A step is a click or, in `free` mode, a frame."""

    def __init__(self, maze: Maze, fovea: Fovea, free: bool, seed: int) -> None:
        self.maze, self.field, self.free = maze, Field(maze.size), free
        self.looks_left = _FREE_FRAMES if free else self.field.saccades
        self.env = MazeGazeEnv(fovea=fovea, size=maze.size, max_saccades=self.looks_left)
        self.obs, self.info = self.env.reset(seed=seed, options={"maze": maze})
        self._start, self._times = time.perf_counter(), [0.0]

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._start

    def look(self, pixels: np.ndarray) -> None:
        """Move the gaze, if any looks are left."""
        if self.looks_left:
            self.obs, _, _, _, self.info = self.env.step(self.env.to_action(pixels))
            self._times.append(self.seconds)
            self.looks_left -= 1

    def finish(self) -> tuple[Trial, dict[str, Any]]:
        """The fixations, and how they were found."""
        xy = self.env.dynamics.scanpath[0, : len(self._times)].astype(float).round(3)
        onsets = np.round(self._times, 4)
        steps = Trial("", "", "", xy, onsets, np.diff(onsets, append=self.seconds).round(4).clip(0))
        if self.free:
            return _pauses(steps), {"name": "pointer pauses", **asdict(_POINTER)}
        return steps, {"name": "clicks"}


def _pauses(frames: Trial) -> Trial:
    """Where the pointer rested. The trial starts on the entrance and ends on the answer, however briefly."""
    even = np.arange(0, frames.onset_s[-1] + 1 / FPS, 1 / FPS)  # frames come unevenly
    xy = np.stack([np.interp(even, frames.onset_s, axis) for axis in frames.xy.T], 1)
    trace = Trace("", "", "", even, xy[None], FPS)
    pauses = _POINTER.detect(trace, trace.eyes / PIXELS_PER_DEGREE).trial
    starts_at_rest = len(pauses.xy) and pauses.onset_s[0] == 0
    parts = [frames.take([] if starts_at_rest else [0]), pauses, frames.take([-1])]
    return frames._replace(
        xy=np.concatenate([part.xy for part in parts]),
        onset_s=np.concatenate([part.onset_s for part in parts]),
        duration_s=np.concatenate([part.duration_s for part in parts]),
    )
