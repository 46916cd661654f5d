"""The trials that an ASC file's messages mark, and what each one showed. Times are the tracker's milliseconds."""

import itertools
import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from maze_gaze_env.trackers.reading.asc import Message
from maze_gaze_env.trackers.reading.messages import trial_name
from maze_gaze_env.trackers.recording import Display, unused_name
from maze_gaze_env.trackers.settings import ImportSettings

LEAD_IN = "lead-in"
_TRIAL_START = r"^TRIALID\b\s*(\S*)"
_TRIAL_END = r"^TRIAL_RESULT\b"
_IMAGE_VARIABLE = re.compile(r"!V\s+TRIAL_VAR\s+(?:stimulus|image|maze)\s+(.+)", re.IGNORECASE)
# An image's name may hold spaces. After it come its place and size.
_IMAGE_LOAD = re.compile(r"!V\s+IMGLOAD\s+(?:FILL|CENTER|TOP_LEFT)\s+(.+?)(?:\s+-?[\d.]+)*$", re.IGNORECASE)
_SYNC = re.compile(r"SYNCTIME\b")
_BLANK = re.compile(r"(!V\s+CLEAR|blank_screen)\b", re.IGNORECASE)
_SAME_DISPLAY_MS = 50  # messages this close tell of one change of the screen


@dataclass(frozen=True)
class Span:
    start: float
    end: float


@dataclass(frozen=True)
class MarkedTrial:
    name: str | None
    start: float
    end: float
    messages: Sequence[Message]  # with the variables that follow its end
    has_result: bool = False


def marked_trials(messages: Sequence[Message], blocks: Sequence[Span], settings: ImportSettings) -> list[MarkedTrial]:
    """In order of time, each with a name of its own. A block that no trial touches is a trial by itself."""
    started = list(_started(messages, settings))
    started = _fitted_to_blocks(started, blocks, takes_whole_block=settings.trial_start is None)
    trials = sorted([*_unmarked(started, messages, blocks, settings), *started], key=lambda trial: trial.start)
    prefix = "block " if any(trial.name for trial in started) else ""  # or a number could pass for a named trial
    numbers = itertools.count(1)
    taken: set[str] = set()
    named = []
    for trial in trials:
        name = trial.name
        if name is None:
            name = f"{prefix}{next(numbers)}"
        named.append(replace(trial, name=unused_name(name, taken)))
    return named


def displays_of(trial: MarkedTrial) -> list[Display]:
    """An image may be loaded before it is shown, so the SYNCTIME that goes with it gives its onset."""
    displays: list[Display] = []
    awaits_sync = False
    for message in trial.messages:
        if message.time >= trial.end:
            break
        image = _IMAGE_LOAD.search(message.text)
        if image:
            follows_sync = bool(displays) and _is_sync_for(displays[-1], message)
            if follows_sync:
                displays.pop()
            displays.append(Display(message.time, image[1]))
            awaits_sync = not follows_sync
        elif _SYNC.match(message.text) and awaits_sync:
            displays[-1] = replace(displays[-1], time=message.time)
            awaits_sync = False
        elif _SYNC.match(message.text):
            displays.append(Display(message.time, None))
        elif _BLANK.match(message.text):
            displays.append(Display(message.time, None, is_blank=True))
            awaits_sync = False
    return displays


def image_of(trial: MarkedTrial, displays: Sequence[Display], recorded_until: float) -> str | None:
    """The image among the trial's variables, or else the one that was shown for longest."""
    for message in reversed(trial.messages):
        variable = _IMAGE_VARIABLE.search(message.text)
        if variable:
            return variable[1]
    first = [display for display in displays if not display.is_blank][:1]
    changes = [display for display in displays if display.image or display.is_blank or display in first]
    ends = [*(display.time for display in changes[1:]), min(trial.end, recorded_until)]
    shown = {display: end - display.time for display, end in zip(changes, ends, strict=False) if not display.is_blank}
    if not shown:
        return None
    return max(shown, key=lambda display: shown[display]).image


def _is_sync_for(display: Display, image_load: Message) -> bool:
    return display.image is None and not display.is_blank and image_load.time - display.time <= _SAME_DISPLAY_MS


def _started(messages: Sequence[Message], settings: ImportSettings) -> Iterator[MarkedTrial]:
    """A trial runs from its first message to its result, or with none to the next trial."""
    start = re.compile(_TRIAL_START if settings.trial_start is None else settings.trial_start)
    firsts = [number for number, message in enumerate(messages) if start.search(message.text)]
    for first, following in itertools.pairwise([*firsts, len(messages)]):
        own = messages[first:following]
        result = _result_time(own[1:], settings)
        end = result
        if end is None:
            end = messages[following].time if following < len(messages) else math.inf
        yield MarkedTrial(trial_name(start, own[0].text), own[0].time, end, own, has_result=result is not None)


def _result_time(messages: Sequence[Message], settings: ImportSettings) -> float | None:
    end = re.compile(_TRIAL_END if settings.trial_end is None else settings.trial_end)
    return next((message.time for message in messages if end.search(message.text)), None)


def _fitted_to_blocks(trials: list[MarkedTrial], blocks: Sequence[Span], takes_whole_block: bool) -> list[MarkedTrial]:
    """Some programs start to record, and only then name the trial. That block is no part of the trial before."""
    trials = list(trials)
    starts = [trial.start for trial in trials]
    previous_end = -math.inf
    for block in blocks:
        first_inside = bisect_right(starts, block.start)
        inside = bisect_right(starts, block.end) - first_inside
        is_announced = bisect_right(starts, previous_end) < first_inside
        previous_end = block.end
        if is_announced or inside == 0:
            continue
        if first_inside > 0:
            before = trials[first_inside - 1]
            if before.has_result and before.end > block.start:
                continue
            trials[first_inside - 1] = replace(before, end=min(before.end, block.start))
        if inside == 1 and takes_whole_block:
            trials[first_inside] = replace(trials[first_inside], start=block.start)
    return trials


def _unmarked(
    trials: Sequence[MarkedTrial], messages: Sequence[Message], blocks: Sequence[Span], settings: ImportSettings
) -> Iterator[MarkedTrial]:
    """The blocks that begin in no trial, each up to the first trial in it."""
    starts = [trial.start for trial in trials]
    times = [message.time for message in messages]
    next_starts = [*(block.start for block in blocks[1:]), math.inf]
    for block, next_start in zip(blocks, next_starts, strict=False):
        begun = bisect_right(starts, block.start)
        if begun > 0 and trials[begun - 1].end > block.start:
            continue
        next_trial = starts[begun] if begun < len(starts) else math.inf
        end = min(next_trial, next_start)
        own = messages[bisect_left(times, block.start) : bisect_left(times, end)]
        result = None if settings.trial_end is None else _result_time(own, settings)
        name = LEAD_IN if next_trial <= block.end else None
        yield MarkedTrial(name, block.start, end if result is None else result, own)
