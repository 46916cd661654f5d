"""From gaze samples to fixations and saccades. Blinks and gaps are missing data, never either."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from maze_gaze_env.scanpaths.trial import Trial
from maze_gaze_env.support.validation import check_number

_GAP = 1.8  # sampling intervals: more than this between two samples means that some are lost
_ADAPTIVE_SDS = 6  # Engbert and Kliegl's (2003) multiple of the velocity noise
_MEDIAN_SPEED_SDS = 1.18  # the median speed under round noise, in its standard deviations
_REACH_SDS = 4  # of the Gaussian
_LEAST_SIGMA = 0.01  # samples: no smoothing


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
        if len(self.time) < 2:
            return 0.0
        return float(np.median(np.diff(self.time)))

    @cached_property
    def gaps(self) -> np.ndarray:
        """(n − 1,) whether samples are lost between each sample and the next."""
        return np.diff(self.time) > _GAP * self.interval

    @property
    def loss(self) -> float:
        """The share of the trial in which no eye was tracked."""
        span = self.time[-1] - self.time[0] + self.interval
        if span == 0:
            return 1.0
        tracked = any_eye_tracked(self.eyes).sum() * self.interval
        return float(max(0, 1 - tracked / span))

    def runs(self, inside: np.ndarray) -> np.ndarray:
        """(runs, 2): start and stop of each stretch of samples that are `inside`, split at gaps."""
        joined = inside[:-1] & inside[1:] & ~self.gaps
        starts = inside & ~np.r_[False, joined]
        lasts = inside & ~np.r_[joined, False]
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
        speeds = np.full(degrees.shape[:2], np.nan)
        for eye, eye_speed in zip(degrees, speeds, strict=True):
            self._measure_speed(trace, eye, eye_speed)
        tracked = np.isfinite(speeds)
        if not tracked.any():
            return Detection(fixations_in(trace, tracked[0]), np.empty((0, 2), int), np.empty((0, 2)))
        threshold = self.threshold
        if threshold is None:
            threshold = _ADAPTIVE_SDS * float(np.median(speeds[tracked])) / _MEDIAN_SPEED_SDS
        for eye_speed, eye_tracked in zip(speeds, tracked, strict=True):
            _lose_edges_of_blinks(trace, eye_speed > threshold, eye_tracked)
        with np.errstate(invalid="ignore"):
            speed = speeds.sum(0, where=tracked)
            speed /= tracked.sum(0, dtype=np.uint8)
        del speeds  # an hour of them is large
        saccades = trace.runs(speed > threshold)
        main_sequence = _main_sequence(saccades, _cyclopean(degrees, tracked), speed)
        trial = fixations_in(trace, speed <= threshold, self.min_fixation_ms, tracked)
        return Detection(trial, saccades, main_sequence)

    def noise_gain(self, interval: float) -> float:
        """The standard deviation of velocity along an axis, for each unit of white noise in position."""
        weights = np.pad(_gaussian(self._sigma(interval)), 2)
        return float(np.linalg.norm(np.gradient(weights, interval)))

    def _sigma(self, interval: float) -> float:
        """In samples."""
        return max(self.smoothing_ms / 1000 / interval, _LEAST_SIGMA)

    def _measure_speed(self, trace: Trace, eye: np.ndarray, speed: np.ndarray) -> None:
        """Into `speed`, wherever the eye is tracked."""
        for start, stop in trace.runs(has_position(eye)).tolist():
            if stop - start > 1:
                x, y = eye[start:stop].T
                run = speed[start:stop]
                run[:] = self._velocity(x, trace.interval)
                np.hypot(run, self._velocity(y, trace.interval), out=run)

    def _velocity(self, positions: np.ndarray, interval: float) -> np.ndarray:
        """Along one axis. The smoothing is not SciPy's, since `play --free` runs in a base install."""
        weights = _gaussian(self._sigma(interval))
        smooth = np.convolve(np.pad(positions, len(weights) // 2, mode="edge"), weights, mode="valid")
        return np.gradient(smooth, interval)


def has_position(xy: np.ndarray) -> np.ndarray:
    """(..., 2) to (...): whether both x and y are known."""
    return np.isfinite(xy[..., 0]) & np.isfinite(xy[..., 1])


def any_eye_tracked(eyes: np.ndarray) -> np.ndarray:
    """(eyes, n, 2) to (n,)."""
    return np.asarray(has_position(eyes).any(0))


def fixations_in(trace: Trace, still: np.ndarray, min_ms: float = 100.0, tracked: np.ndarray | None = None) -> Trial:
    """Each long enough run of `still` samples, at its mean position."""
    if tracked is None:
        tracked = has_position(trace.eyes)
    gaze = _cyclopean(trace.eyes, tracked)
    runs = trace.runs(still & has_position(gaze))
    onsets = trace.time[runs[:, 0]]
    durations = (trace.time[runs[:, 1] - 1] - onsets + trace.interval).round(7)
    long = durations >= min_ms / 1000
    xy = np.array([gaze[start:stop].mean(0, dtype=float) for start, stop in runs[long].tolist()])
    return Trial(trace.subject, trace.trial, trace.stimulus, xy.reshape(-1, 2), onsets[long].round(7), durations[long])


def _lose_edges_of_blinks(trace: Trace, fast: np.ndarray, tracked: np.ndarray) -> None:
    """A closing lid drags the gaze, so fast samples beside lost ones belong to the blink. Changes `tracked`."""
    broken = np.r_[False, ~tracked[:-1] | ~tracked[1:] | trace.gaps, False]
    for start, stop in trace.runs(fast).tolist():
        if broken[start] or broken[stop]:
            tracked[start:stop] = False


def _main_sequence(saccades: np.ndarray, gaze: np.ndarray, speed: np.ndarray) -> np.ndarray:
    before = np.maximum(saccades[:, 0] - 1, 0)
    after = np.minimum(saccades[:, 1], len(gaze) - 1)
    amplitudes = np.linalg.norm(gaze[after] - gaze[before], axis=1)
    peaks = [speed[start:stop].max() for start, stop in saccades.tolist()]
    return np.column_stack([amplitudes, peaks])


def _gaussian(sigma: float) -> np.ndarray:
    """Weights that sum to 1, for a standard deviation of `sigma` samples."""
    reach = round(_REACH_SDS * sigma)
    weights = np.exp(-((np.arange(-reach, reach + 1) / sigma) ** 2) / 2)
    return weights / weights.sum()


def _cyclopean(eyes: np.ndarray, tracked: np.ndarray) -> np.ndarray:
    """The mean of the eyes. Where one is lost the other stands in, less its usual offset from the mean."""
    if len(eyes) == 1:
        return np.where(tracked[0, :, None], eyes[0], np.nan)
    left, right = eyes
    left_tracked, right_tracked = tracked
    both = left_tracked & right_tracked
    gaze = (left + right) / 2
    gaze[~both] = np.nan
    left_alone = left_tracked & ~both
    right_alone = right_tracked & ~both
    offset = 0
    if both.any() and (left_alone | right_alone).any():
        offset = np.median((left - right)[both], axis=0) / 2
    gaze[left_alone] = left[left_alone] - offset
    gaze[right_alone] = right[right_alone] + offset
    return gaze
