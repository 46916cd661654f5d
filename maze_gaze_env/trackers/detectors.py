"""Choose how a recording's fixations are found, to suit its rate and its noise."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from maze_gaze_env.scanpaths.detection import Detector
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.geometry import Geometry
from maze_gaze_env.trackers.recording import Block, Recording
from maze_gaze_env.trackers.screens import Geometries
from maze_gaze_env.trackers.settings import ImportSettings

_PAPER = Detector()
_SMOOTHINGS_MS = (4.0, 6.0, 8.0, 12.0, 16.0, 20.0, 25.0, 30.0, 40.0)
_SLOWEST_RATE = 100  # Hz. Below this, a saccade may fall between two samples
_THRESHOLD_SDS = 5  # of the velocity noise, which the threshold should clear
_NOISE_QUANTILE = 0.7  # of the steps between samples. Saccades make the largest, but fewer than three in ten
_STEP_SDS = 2 * np.sqrt(-np.log(1 - _NOISE_QUANTILE))  # that quantile under round noise, in its standard deviations
_PIECE = 2000  # samples. The noise is measured in pieces from all through the recording
_PIECES = 100


def choose_detector(
    path: Path, recording: Recording, geometries: Geometries, settings: ImportSettings
) -> Detector | None:
    """None for the tracker's own fixations."""
    name: str = settings.detector
    if name == "auto":
        name = _usual_name(recording, geometries, settings)
    if name == "tracker":
        settings.refuse(("threshold", "smoothing_ms"), path, "whose fixations are the tracker's own")
        if recording.has_samples and not recording.has_fixations:
            of_eye = "" if settings.eye == "both" else f" for the {settings.eye} eye"
            raise UserError(f"{path} has none of the tracker's own fixations{of_eye}: leave out --detector")
        return None
    if not recording.has_samples:
        raise UserError(f"the {name} detector needs samples, and {path} has only fixations")

    given = settings.given("threshold", "smoothing_ms", "min_fixation_ms")
    detector = replace(_PAPER, **{setting: getattr(settings, setting) for setting in given})
    if name == "adaptive":
        settings.refuse(("threshold",), path, "since the adaptive detector sets its own")
        return replace(detector, threshold=None)
    if settings.detector == "velocity" or settings.smoothing_ms is not None:
        return detector
    suited = _smoothed_for_noise(detector, geometries)
    is_coarse = suited != detector or _interval(recording.blocks) > 1 / _SLOWEST_RATE
    if is_coarse and recording.has_fixations and settings.threshold is None:
        return None  # the vendor's filter was made for this tracker, and ours would miss small saccades
    return suited


def in_degrees(block: Block, geometry: Geometry, eyes: np.ndarray) -> np.ndarray:
    """By the screen's geometry, or failing that by the tracker's own measure."""
    if not geometry.knows_degrees and block.pixels_per_degree is not None:
        return eyes / block.pixels_per_degree.astype(eyes.dtype)
    return geometry.to_degrees(eyes)


def _usual_name(recording: Recording, geometries: Geometries, settings: ImportSettings) -> str:
    if not recording.has_samples:
        return "tracker"
    if settings.threshold is not None or all(geometry.knows_degrees for geometry in geometries.values()):
        return "velocity"
    if recording.has_fixations and settings.smoothing_ms is None:
        return "tracker"
    return "adaptive"


def _interval(blocks: Sequence[Block]) -> float:
    """The typical seconds between samples."""
    steps = np.concatenate([np.diff(block.time[:_PIECE]) for block in blocks])
    return float(np.median(steps)) if len(steps) else 0.0


def _smoothed_for_noise(detector: Detector, geometries: Geometries) -> Detector:
    """With the least smoothing under which noise does not pass for saccades."""
    assert detector.threshold is not None
    blocks = [block for block in geometries if len(block.time) > 1]
    pieces = [(block, start) for block in blocks for start in range(0, len(block.time) - 1, _PIECE)]
    steps = [np.empty(0)]
    for block, start in pieces[:: len(pieces) // _PIECES + 1]:
        samples = slice(start, start + _PIECE)
        degrees = in_degrees(block, geometries[block], block.eyes[:, samples])
        steps.append(np.linalg.norm(np.diff(degrees, axis=1), axis=2).ravel())
    distances = np.concatenate(steps)
    distances = distances[np.isfinite(distances)]
    if len(distances) == 0:
        return detector
    noise = np.quantile(distances, _NOISE_QUANTILE) / _STEP_SDS
    interval = _interval(blocks)
    for smoothing_ms in _SMOOTHINGS_MS:
        smoothed = replace(detector, smoothing_ms=smoothing_ms)
        if _THRESHOLD_SDS * noise * smoothed.noise_gain(interval) <= detector.threshold:
            break
    return smoothed
