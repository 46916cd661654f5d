"""From gaze samples to fixations and saccades. Blinks and gaps are missing data, never either."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from maze_gaze_env.scanpaths.trial import Trial
from maze_gaze_env.support.validation import check_number

_GAP = 1.8  # sampling intervals: more than this between two samples means that some are lost
_ADAPTIVE_SDS = 6  # Engbert and Kliegl's (2003) multiple of the velocity noise


@dataclass(frozen=True)
class Trace:
    """One trial's samples."""

    subject: str
    trial: str
    stimulus: str
    time: np.ndarray  # (n,) seconds from the start of the trial, increasing
    eyes: np.ndarray  # (eyes, n, 2), NaN where an eye is lost
    rate: float | None = None  # Hz, if the file says

    @cached_property
    def interval(self) -> float:
        if self.rate:
            return 1 / self.rate
        return float(np.median(np.diff(self.time))) if len(self.time) > 1 else 0.0

    @cached_property
    def gaps(self) -> np.ndarray:
        """(n − 1,) whether samples are lost between each sample and the next."""
        return np.diff(self.time) > _GAP * self.interval

    @property
    def loss(self) -> float:
        """The share of the trial in which no eye was tracked."""
        span = self.time[-1] - self.time[0] + self.interval
        tracked = np.isfinite(self.eyes).all(2).any(0).sum() * self.interval
        return float(max(0, 1 - tracked / span)) if span else 1.0

    def runs(self, inside: np.ndarray) -> np.ndarray:
        """(runs, 2): start and stop of each stretch of samples that are `inside`, split at gaps."""
        joined = inside[:-1] & inside[1:] & ~self.gaps
        starts, lasts = inside & ~np.r_[False, joined], inside & ~np.r_[joined, False]
        return np.stack([np.flatnonzero(starts), np.flatnonzero(lasts) + 1], 1)


class Detection(NamedTuple):
    trial: Trial
    saccades: np.ndarray  # (n, 2) start and stop samples
    main_sequence: np.ndarray  # (n, 2) amplitude and peak speed, in degrees where those are known


@dataclass(frozen=True)
class Detector:
    """Li et al.'s saccade detector: smooth with a Gaussian, then threshold the speed."""

    smoothing_ms: float = 4.0
    """Standard deviation of the Gaussian."""
    threshold: float | None = 50.0
    """Degrees a second. None sets it from each trial's noise, which needs no screen geometry."""
    min_fixation_ms: float = 100.0
    """Shorter stretches between saccades are not fixations."""

    def __post_init__(self) -> None:
        check_number("smoothing_ms", self.smoothing_ms, 0, 1000)
        check_number("min_fixation_ms", self.min_fixation_ms, 0, 10_000)
        if self.threshold is not None:
            check_number("threshold", self.threshold, 0.1)

    def describe(self) -> dict[str, Any]:
        return {"name": "adaptive velocity" if self.threshold is None else "velocity", **asdict(self)}

    def detect(self, trace: Trace, degrees: np.ndarray) -> Detection:
        """`degrees` is `trace.eyes` in degrees. With no fixed threshold, any unit will do."""
        speeds = np.stack([self._speed(trace, eye) for eye in degrees])
        tracked = np.isfinite(speeds)
        if not tracked.any():
            return Detection(fixations_in(trace, tracked[0]), np.empty((0, 2), int), np.empty((0, 2)))
        # The median speed under round noise of standard deviation σ is 1.18 σ.
        threshold = self.threshold or _ADAPTIVE_SDS * float(np.median(speeds[tracked])) / 1.18
        for speed, good in zip(speeds, tracked, strict=True):
            # A closing lid drags the gaze, so fast samples beside lost ones belong to the blink.
            broken = np.r_[False, ~good[:-1] | ~good[1:] | trace.gaps, False]
            for start, stop in trace.runs(speed > threshold).tolist():
                if broken[start] or broken[stop]:
                    good[start:stop] = False
        with np.errstate(invalid="ignore"):
            speed = np.where(tracked, speeds, 0).sum(0) / tracked.sum(0)
        saccades, gaze = trace.runs(speed > threshold), _cyclopean(degrees, tracked)
        before, after = np.maximum(saccades[:, 0] - 1, 0), np.minimum(saccades[:, 1], len(gaze) - 1)
        amplitudes = np.linalg.norm(gaze[after] - gaze[before], axis=1)
        peaks = [speed[start:stop].max() for start, stop in saccades.tolist()]
        trial = fixations_in(trace, speed <= threshold, self.min_fixation_ms, tracked)
        return Detection(trial, saccades, np.column_stack([amplitudes, peaks]))

    def _speed(self, trace: Trace, eye: np.ndarray) -> np.ndarray:
        speed = np.full(len(eye), np.nan)
        for start, stop in trace.runs(np.isfinite(eye).all(1)).tolist():
            if stop - start > 1:
                sigma = max(self.smoothing_ms / 1000 / trace.interval, 0.01)
                smooth = _smoothed(eye[start:stop], sigma)
                speed[start:stop] = np.hypot(*np.gradient(smooth, trace.interval, axis=0).T)
        return speed


def fixations_in(trace: Trace, still: np.ndarray, min_ms: float = 100.0, tracked: np.ndarray | None = None) -> Trial:
    """Each long enough run of `still` samples, at its mean position."""
    gaze = _cyclopean(trace.eyes, np.isfinite(trace.eyes).all(2) if tracked is None else tracked)
    runs = trace.runs(still & np.isfinite(gaze).all(1))
    onsets = trace.time[runs[:, 0]]
    durations = (trace.time[runs[:, 1] - 1] - onsets + trace.interval).round(7)
    long = durations >= min_ms / 1000
    xy = np.array([gaze[start:stop].mean(0, dtype=float) for start, stop in runs[long].tolist()])
    return Trial(trace.subject, trace.trial, trace.stimulus, xy.reshape(-1, 2), onsets[long].round(7), durations[long])


def _smoothed(xy: np.ndarray, sigma: float) -> np.ndarray:
    """By a Gaussian of `sigma` samples. Not SciPy's, since `play --free` runs in a base install."""
    reach = round(4 * sigma)
    weights = np.exp(-((np.arange(-reach, reach + 1) / sigma) ** 2) / 2)
    padded = np.pad(xy, [(reach, reach), (0, 0)], mode="edge")
    return np.column_stack([np.convolve(axis, weights / weights.sum(), mode="valid") for axis in padded.T])


def _cyclopean(eyes: np.ndarray, tracked: np.ndarray) -> np.ndarray:
    """The mean of the eyes. Where one is lost the other stands in, less its usual offset from the mean."""
    if len(eyes) == 1:
        return np.where(tracked[0, :, None], eyes[0], np.nan)
    (left, right), both = eyes, tracked[0] & tracked[1]
    offset = np.median((left - right)[both], axis=0) / 2 if both.any() else 0
    gaze = np.where(both[:, None], (left + right) / 2, np.nan)
    for eye, alone, shift in [(left, tracked[0] & ~both, -offset), (right, tracked[1] & ~both, offset)]:
        gaze[alone] = eye[alone] + shift
    return gaze
