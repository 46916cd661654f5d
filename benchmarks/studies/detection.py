"""The saccade detector against Li et al.'s flags, and against the tracker's fixations in any ASC files given.

Two events match if they overlap in time.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from maze_gaze_env.datasets import li2022
from maze_gaze_env.scanpaths.detection import Detector, Trace
from maze_gaze_env.scanpaths.table_sources import open_table
from maze_gaze_env.trackers import ImportSettings
from maze_gaze_env.trackers.formats import eyelink
from maze_gaze_env.trackers.recording import Fixations


def overlaps(ours, theirs):
    """(ours, theirs), from rows of start and stop."""
    our_start, our_stop = ours.T
    their_start, their_stop = theirs.T
    return (our_start[:, None] < their_stop) & (their_start < our_stop[:, None])


def matches(overlapping):
    ours, theirs = overlapping.shape
    return Counter(ours=ours, theirs=theirs, confirmed=overlapping.any(1).sum(), found=overlapping.any(0).sum())


def against_flags():
    counts = defaultdict(Counter)
    for trace, flags in li2022.traces():
        saccades = Detector().detect(trace, trace.eyes / li2022.PIXELS_PER_DEGREE).saccades
        counts[trace.subject] += matches(overlaps(saccades, trace.runs(flags)))
    counts["all"] = sum(counts.values(), Counter())
    for subject, count in counts.items():
        precision = count["confirmed"] / count["ours"]
        recall = count["found"] / count["theirs"]
        print(f"{subject}: precision {precision:.3f}, recall {recall:.3f} of {count['theirs']} saccades")


def detected(block):
    """In a whole recording block, with degrees as the tracker measures them."""
    trace = Trace("", "", "", block.time, block.eyes, block.rate)
    trial = Detector().detect(trace, block.eyes / block.pixels_per_degree).trial
    return Fixations(trial.onset_s, trial.duration_s, trial.xy)


def against_tracker(file):
    blocks = eyelink.FORMAT.read(open_table(Path(file)), ImportSettings()).blocks
    ours = Fixations.joined([detected(block) for block in blocks])
    theirs = Fixations.joined([block.fixations for block in blocks])
    overlapping = overlaps(np.column_stack([ours.onset, ours.end]), np.column_stack([theirs.onset, theirs.end]))
    count = matches(overlapping)
    distance = np.median(np.linalg.norm(ours.xy[:, None] - theirs.xy, axis=2)[overlapping])
    print(f"{file}: {count['found']} of the tracker's {count['theirs']} fixations found,", end=" ")
    print(f"{count['confirmed']} of our {count['ours']} confirmed, a median of {distance:.1f} screen pixels apart")


if __name__ == "__main__":
    against_flags()
    for file in sys.argv[1:]:
        against_tracker(file)
