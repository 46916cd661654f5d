"""One person's go at one maze, through the same `step` as any agent."""

from dataclasses import asdict
from typing import Any

import numpy as np

from maze_gaze_env.datasets.li2022 import PIXELS_PER_DEGREE
from maze_gaze_env.env import MazeGazeEnv
from maze_gaze_env.fovea import Fovea
from maze_gaze_env.mazes import Maze
from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.scanpaths.detection import Detector, Trace
from maze_gaze_env.settings import MAX_SACCADES

FPS = 60
_FREE_FRAMES = 10_000
_POINTER = Detector(smoothing_ms=20, threshold=4)  # a hand is far slower than an eye


class Attempt:
    """A step is a click or, in `free` mode, a frame."""

    def __init__(self, maze: Maze, fovea: Fovea, free: bool, seed: int, now: float) -> None:
        self.maze, self.free, self.start, self.times = maze, free, now, [0.0]
        self.budget = _FREE_FRAMES if free else MAX_SACCADES
        self.env = MazeGazeEnv(fovea=fovea, size=maze.size, max_saccades=self.budget)
        self.obs, self.info = self.env.reset(seed=seed, options={"maze": maze})
        self.spent = False

    def look(self, pixels: np.ndarray, now: float) -> None:
        self.obs, _, self.spent, _, self.info = self.env.step(self.env.to_action(pixels))
        self.times.append(now - self.start)

    @property
    def saccades_left(self) -> int:
        return self.budget + 1 - len(self.times)

    def finish(self, now: float) -> tuple[Trial, dict[str, Any]]:
        """The fixations, and how they were found."""
        xy, times = (self.env.dynamics.scanpath[0, : len(self.times)].astype(float).round(3), np.round(self.times, 4))
        trial = Trial("", "", "", xy, times, np.diff(times, append=now - self.start).round(4).clip(0))
        if not self.free:
            return trial, {"name": "clicks"}
        even = np.arange(0, times[-1] + 1 / FPS, 1 / FPS)  # frames come unevenly
        trace = Trace("", "", "", even, np.stack([np.interp(even, times, axis) for axis in xy.T], 1)[None], FPS)
        pauses = _POINTER.detect(trace, trace.eyes / PIXELS_PER_DEGREE).trial
        # The trial starts on the entrance and ends on the answer, however briefly.
        ends = [np.concatenate([all_[:1], found, all_[-1:]]) for all_, found in zip(trial[3:], pauses[3:], strict=True)]
        keep = np.r_[not len(pauses.xy) or pauses.onset_s[0] > 0, np.ones(len(pauses.xy) + 1, bool)]
        return Trial("", "", "", *(part[keep] for part in ends)), {"name": "pointer pauses", **asdict(_POINTER)}
