"""The saccade detector against Li et al.'s flags, and against the tracker's fixations in any ASC files given.

Two events match if they overlap in time.
"""

import sys

import numpy as np

from maze_gaze_env.datasets import li2022
from maze_gaze_env.scanpaths.detection import Detector
from maze_gaze_env.trackers import import_scanpaths


def overlaps(a, b):
    return (a[:, None, 0] < b[:, 1]) & (b[:, 0] < a[:, None, 1])


counts = {}
for trace, flags in li2022.traces():
    found = Detector().detect(trace, trace.eyes / li2022.PIXELS_PER_DEGREE).saccades
    both = overlaps(found, trace.runs(flags))
    counts[trace.subject] = counts.get(trace.subject, 0) + np.array([both.any(1).sum(), both.any(0).sum(), *both.shape])
for subject, (right, recalled, found, flagged) in (counts | {"all": sum(counts.values())}).items():
    print(f"{subject}: precision {right / found:.3f}, recall {recalled / flagged:.3f} of {flagged} saccades")

for file in sys.argv[1:]:
    ours, theirs = (
        import_scanpaths(file, detector=name, trial_start="(?!)")
        .fixations.select("onset_s", "duration_s", "x", "y")
        .to_numpy()
        for name in ("velocity", "tracker")
    )
    both = overlaps(ours[:, :2].cumsum(1), theirs[:, :2].cumsum(1))
    distance = np.median(np.linalg.norm(ours[:, None, 2:] - theirs[:, 2:], axis=2)[both])
    print(f"{file}: {both.any(0).sum()} of the tracker's {len(theirs)} fixations found,", end=" ")
    print(f"{both.any(1).sum()} of our {len(ours)} confirmed, a median of {distance:.1f} screen pixels apart")
