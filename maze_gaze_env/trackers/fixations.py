"""A recording's fixations: the tracker's own, or those that a detector finds in its samples."""

from dataclasses import dataclass, field
from typing import cast

import numpy as np

from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.scanpaths.detection import Detector
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.geometry import Geometry
from maze_gaze_env.trackers.recording import ImportSettings, Recording, Segment


@dataclass
class Quality:
    """What the samples of one subject showed, for the quality report."""

    loss: list[float] = field(default_factory=list)  # of each trial
    main_sequence: list[np.ndarray] = field(default_factory=list)  # of each trial, in degrees


def choose_detector(recording: Recording, geometry: Geometry, settings: ImportSettings) -> Detector | None:
    """None for the tracker's own fixations."""
    has_samples = any(segment.samples for segment in recording.segments)
    has_events = any(segment.fixations and len(segment.fixations.xy) for segment in recording.segments)
    name = settings.detector
    if name == "auto" and has_samples and geometry.knows_degrees:
        name = "velocity"
    elif name == "auto":
        name = "adaptive" if has_samples and not has_events else "tracker"

    if name == "tracker":
        if has_samples and not has_events:
            raise UserError("the file has none of the tracker's own fixations: leave out --detector")
        return None
    if not has_samples:
        raise UserError(f"the {name} detector needs samples, and the file has only fixations")
    return Detector(settings.smoothing_ms, settings.threshold if name == "velocity" else None, settings.min_fixation_ms)


def fixations_of(segment: Segment, detector: Detector | None, geometry: Geometry, quality: dict[str, Quality]) -> Trial:
    """One trial's fixations. What its samples show is added to its subject's `quality`."""
    trace, trial = segment.samples, segment.fixations
    if trace is None:
        assert trial
        return trial.take([]) if detector else trial
    record = quality.setdefault(trace.subject, Quality())
    record.loss.append(trace.loss)
    if segment.pixels_per_degree is not None and not geometry.knows_degrees:
        degrees = trace.eyes / segment.pixels_per_degree.astype(np.float32)
    elif geometry.knows_degrees or (detector and detector.threshold):
        degrees = geometry.to_degrees(trace.eyes)
    else:  # with no degrees there is no main sequence
        return detector.detect(trace, trace.eyes).trial if detector else cast(Trial, trial)
    # Even beside the tracker's own fixations, the report's main sequence needs saccades of ours.
    detection = (detector or Detector()).detect(trace, degrees)
    record.main_sequence.append(detection.main_sequence)
    return trial if trial and not detector else detection.trial
