"""A trial's fixations: the tracker's own, or those that a detector finds in its samples."""

from dataclasses import dataclass, field

import numpy as np

from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.scanpaths.detection import Detector, Trace, any_eye_tracked
from maze_gaze_env.trackers.detectors import in_degrees
from maze_gaze_env.trackers.geometry import Geometry
from maze_gaze_env.trackers.recording import PLACES, Block, Fixations, Segment
from maze_gaze_env.trackers.screens import Geometries

_MARGIN_S = 1.0  # of samples on either side of a trial, so that a fixation across its edge is found whole


@dataclass
class Quality:
    """What the samples of one trial showed, or of several."""

    samples: int = 0
    lost_samples: int = 0
    samples_far_off: int = 0
    recorded_s: float = 0.0
    tracked_s: float = 0.0
    fixating_s: float = 0.0  # of the tracked time
    main_sequence: list[np.ndarray] = field(default_factory=list)  # (saccades, 2) in pieces, in degrees

    def add(self, other: Quality) -> None:
        for name, value in vars(other).items():
            vars(self)[name] += value


@dataclass(frozen=True)
class Found:
    trial: Trial  # in the file's units, with onsets from the segment's start
    quality: Quality
    fixations_far_off: int
    too_short: int  # of the tracker's own fixations


@dataclass(frozen=True)
class Finder:
    """Finds the fixations of one recording's trials."""

    geometries: Geometries
    detector: Detector | None  # None for the tracker's own fixations
    min_fixation_ms: float | None
    is_cut: bool  # as for `Recording`
    cuts: bool  # whether a fixation across a trial's edge is cut there
    keeps_first: bool  # however little of it lies in the trial

    def find(self, segment: Segment) -> Found:
        quality = Quality()
        parts = [self._in_block(segment, block, quality) for block in segment.blocks]
        far_off = sum(
            int(self.geometries[block].far_off_screen(part.xy).sum())
            for block, part in zip(segment.blocks, parts, strict=True)
        )
        fixations = Fixations.joined(parts)
        found = len(fixations)
        if self.detector is None and self.min_fixation_ms is not None:
            fixations = fixations[~(fixations.duration < self.min_fixation_ms / 1000)]
        onsets = (fixations.onset - segment.start).round(PLACES)
        trial = Trial(segment.subject, segment.trial, segment.stimulus, fixations.xy, onsets, fixations.duration)
        return Found(trial, quality, far_off, found - len(fixations))

    def _in_block(self, segment: Segment, block: Block, quality: Quality) -> Fixations:
        """What the block's samples show is added to `quality`."""
        if self.is_cut:
            return block.fixations
        fixations = block.fixations if self.detector is None else Fixations.none()
        inside = _trace(segment, block, margin=0)
        if len(inside.time) > 0:
            trace = _trace(segment, block, _MARGIN_S) if self.cuts else inside
            detected = self._detect(trace, block, quality)
            if self.detector is not None:
                fixations = detected
            quality.add(_measured(inside, fixations, self.geometries[block]))
        if self.cuts:
            return self._cut(fixations, segment)
        return fixations[(fixations.onset >= segment.start) & (fixations.onset < segment.end)]

    def _detect(self, trace: Trace, block: Block, quality: Quality) -> Fixations:
        """Even beside the tracker's own fixations, the report's main sequence needs saccades of ours."""
        geometry = self.geometries[block]
        detector = Detector() if self.detector is None else self.detector
        if geometry.knows_degrees or block.pixels_per_degree is not None:
            detection = detector.detect(trace, in_degrees(block, geometry, trace.eyes))
            quality.main_sequence.append(detection.main_sequence)
        elif self.detector is None:
            return Fixations.none()
        elif detector.threshold is None:
            detection = detector.detect(trace, trace.eyes)
        else:
            detection = detector.detect(trace, geometry.to_degrees(trace.eyes))  # which says what degrees need
        return Fixations(detection.trial.onset_s, detection.trial.duration_s, detection.trial.xy)

    def _cut(self, fixations: Fixations, segment: Segment) -> Fixations:
        """The parts that lie in the trial. What a cut leaves too short is no fixation."""
        spanning = fixations[(fixations.end > segment.start) & (fixations.onset < segment.end)]
        onset = np.maximum(spanning.onset, segment.start)
        duration = (np.minimum(spanning.end, segment.end) - onset).round(PLACES)
        shortest_ms = Detector().min_fixation_ms if self.min_fixation_ms is None else self.min_fixation_ms
        keep = (duration >= spanning.duration) | (duration >= shortest_ms / 1000)
        if self.keeps_first:
            keep |= spanning.onset < segment.start
        return Fixations(onset, duration, spanning.xy)[keep]


def _trace(segment: Segment, block: Block, margin: float) -> Trace:
    samples = block.between(segment.start - margin, segment.end + margin)
    labels = (segment.subject, segment.trial, segment.stimulus)
    return Trace(*labels, block.time[samples], block.eyes[:, samples], block.rate)


def _measured(trace: Trace, fixations: Fixations, geometry: Geometry) -> Quality:
    tracked = any_eye_tracked(trace.eyes)
    tracked_time = trace.time[tracked]
    fixating = np.searchsorted(tracked_time, fixations.end) - np.searchsorted(tracked_time, fixations.onset)
    return Quality(
        samples=len(tracked),
        lost_samples=len(tracked) - len(tracked_time),
        samples_far_off=int(geometry.far_off_screen(trace.eyes).any(0).sum()),
        recorded_s=float(trace.time[-1] - trace.time[0]) + trace.interval,
        tracked_s=len(tracked_time) * trace.interval,
        fixating_s=int(fixating.sum()) * trace.interval,
    )
