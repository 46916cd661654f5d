"""One person's go at one maze, through the same `step` as any agent."""

import time
from dataclasses import asdict
from typing import Any

import numpy as np

from maze_gaze_env.env import MazeGazeEnv
from maze_gaze_env.mazes import Maze
from maze_gaze_env.play.screen import FPS
from maze_gaze_env.scanpaths.detection import Detector, Trace
from maze_gaze_env.scanpaths.trial import Trial
from maze_gaze_env.task.field import PIXELS_PER_DEGREE, Field
from maze_gaze_env.task.fovea import Fovea

_FREE_FRAMES = 10_000
_POINTER = Detector(smoothing_ms=20, threshold=4)  # a hand is far slower than an eye
_PIXEL_DECIMALS = 3
_SECOND_DECIMALS = 4


class Attempt:
    """A step is a click or, in `free` mode, a frame."""

    def __init__(self, maze: Maze, fovea: Fovea, free: bool, seed: int, saccades: int) -> None:
        self.maze = maze
        self.field = Field(maze.size)
        self.free = free
        self.looks_left = _FREE_FRAMES if free else saccades
        self.env = MazeGazeEnv(fovea=fovea, size=maze.size, max_saccades=self.looks_left)
        self.obs, self.info = self.env.reset(seed=seed, options={"maze": maze})
        self._start = time.perf_counter()
        self._onsets = [0.0]

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._start

    def look(self, pixels: np.ndarray) -> None:
        """Move the gaze, if any looks are left."""
        if self.looks_left == 0:
            return
        self.obs, _, _, _, self.info = self.env.step(self.env.to_action(pixels))
        self._onsets.append(self.seconds)
        self.looks_left -= 1

    def finish(self) -> tuple[Trial, dict[str, Any]]:
        """The fixations, and how they were found. The block gives the trial its labels."""
        gazes = self.env.dynamics.scanpath[0, : len(self._onsets)]
        xy = gazes.astype(float).round(_PIXEL_DECIMALS)
        onsets = np.round(self._onsets, _SECOND_DECIMALS)
        durations = np.diff(onsets, append=self.seconds).round(_SECOND_DECIMALS).clip(0)
        steps = Trial(subject="", trial="", stimulus="", xy=xy, onset_s=onsets, duration_s=durations)
        if self.free:
            return _pauses(steps), {"name": "pointer pauses", **asdict(_POINTER)}
        return steps, {"name": "clicks"}


def _pauses(frames: Trial) -> Trial:
    """Where the pointer rested. The trial starts on the entrance and ends on the answer, however briefly."""
    trace = _evenly_sampled(frames)
    pauses = _POINTER.detect(trace, trace.eyes / PIXELS_PER_DEGREE).trial
    first_frame = frames.take([0])
    last_frame = frames.take([-1])

    starts_at_rest = len(pauses.xy) > 0 and pauses.onset_s[0] == 0
    if starts_at_rest:
        parts = [pauses, last_frame]
    else:
        parts = [first_frame, pauses, last_frame]
    return frames._replace(
        xy=np.concatenate([part.xy for part in parts]),
        onset_s=np.concatenate([part.onset_s for part in parts]),
        duration_s=np.concatenate([part.duration_s for part in parts]),
    )


def _evenly_sampled(frames: Trial) -> Trace:
    """Frames come unevenly, and a detector needs a steady rate."""
    interval = 1 / FPS
    times = np.arange(0, frames.onset_s[-1] + interval, interval)
    xy = np.stack([np.interp(times, frames.onset_s, axis) for axis in frames.xy.T], axis=1)
    return Trace(subject="", trial="", stimulus="", time=times, eyes=xy[None], rate=FPS)
