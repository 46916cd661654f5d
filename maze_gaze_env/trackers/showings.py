"""With a manifest: which maze a trial showed, from when it appeared until it went."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from maze_gaze_env.trackers.manifest import Manifest
from maze_gaze_env.trackers.recording import Display, Segment

_OVERLAY_S = 0.05  # an image that is loaded this soon after another is part of the same display


@dataclass(frozen=True)
class Showing:
    segment: Segment  # with the maze as its stimulus, and cut to the time that it was on the screen
    by_number: bool  # whether only the trial's number says which maze it was


def showings_of(segment: Segment, manifest: Manifest) -> list[Showing]:
    """By the images that the recording names, or if it names none by the trial's number."""
    showings: list[Showing] = []
    for number, display in enumerate(segment.displays):
        stimulus = None if display.image is None else manifest.stimulus_named(display.image)
        is_drawn_again = bool(showings) and _is_showing(showings[-1].segment, stimulus, display.time)
        if stimulus is not None and not is_drawn_again:
            showings.append(Showing(_shown(segment, stimulus, segment.displays[number:], manifest), by_number=False))
    if showings:
        return showings

    stimulus = manifest.stimulus_named(segment.stimulus)
    by_number = stimulus is None and segment.stimulus == segment.trial
    if by_number:
        stimulus = manifest.stimulus_numbered(segment.trial)
    if stimulus is None:
        return []
    for number, display in enumerate(segment.displays):
        if display.image is None and not display.is_blank:
            return [Showing(_shown(segment, stimulus, segment.displays[number:], manifest), by_number)]
    return [Showing(_shown(segment, stimulus, [Display(segment.start, None), *segment.displays], manifest), by_number)]


def _is_showing(segment: Segment, stimulus: str | None, time: float) -> bool:
    return segment.stimulus == stimulus and time < segment.end


def _shown(segment: Segment, stimulus: str, displays: Sequence[Display], manifest: Manifest) -> Segment:
    """From the first of `displays` to the next that replaces it."""
    first, *later = displays
    start = max(first.time, segment.start)
    for display in later:
        is_other_image = display.image is not None and manifest.stimulus_named(display.image) != stimulus
        if (is_other_image or display.is_blank) and display.time > start + _OVERLAY_S:
            return replace(segment, stimulus=stimulus, start=start, end=display.time)
    return replace(segment, stimulus=stimulus, start=start)
