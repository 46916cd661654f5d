"""Checks on an import's result, the same for every format."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.scanpaths.detection import Detector
from maze_gaze_env.scanpaths.fixation_rows import ROUNDING_S
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.fixations import Found, Quality
from maze_gaze_env.trackers.manifest import Manifest
from maze_gaze_env.trackers.recording import Recording

_LEAST_FIXATION_SHARE = 0.5  # of tracked time
_FAR_FROM_ENTRANCE = 7.0  # maze pixels, or 2.5°: more than any calibration that a lab would accept
_SLIPS = (-1, 1, -2, 2, -3, 3)  # trials by which the numbering may have slipped
_DOUBT = 1.0  # maze pixels: a start that fits its own entrance no better than by this says nothing for it
_FEWEST_SLIPPED = 2  # trials that start at another's entrance. One may do so by chance


def check_order(path: Path, trial: Trial) -> None:
    """Time runs forward, and each fixation ends before the next begins."""
    ends = trial.onset_s + np.nan_to_num(trial.duration_s)
    early = trial.onset_s[1:] < ends[:-1] - ROUNDING_S
    if early.any():
        raise UserError(
            f"in {path}, a fixation of subject {trial.subject!r} in trial {trial.trial!r} begins at "
            f"{trial.onset_s[1:][early][0]:.3f} s, before the one above it ends: are two recordings mixed?"
        )


def check_on_screen(path: Path, found: Sequence[Found]) -> None:
    far_off = sum(one.fixations_far_off for one in found)
    total = sum(len(one.trial.xy) for one in found)
    if far_off > total / 2:
        raise UserError(
            f"{far_off:,} of the {total:,} fixations of {path} are far off the screen: "
            "check --units, --origin and --screen-px"
        )


def subjects_not_fixating(
    path: Path, quality: Mapping[str, Quality], recording: Recording, detector: Detector | None, least: float | None
) -> dict[str, str]:
    """Why to leave out each subject whose tracked time is mostly not fixation. If all are so, the file is refused."""
    if least is None:
        least = _LEAST_FIXATION_SHARE
    shares = {subject: own.fixating_s / own.tracked_s for subject, own in quality.items() if own.tracked_s > 0}
    low = {subject: share for subject, share in shares.items() if share < least}
    if low and len(low) == len(shares):
        raise UserError(
            f"only {max(low.values()):.0%} of the tracked time in {path} is fixation. "
            f"{_what_to_try(recording, detector)}. If the eyes did move so much, lower --min-fixation-share"
        )
    return {subject: f"of a subject who fixates for {share:.0%} of tracked time" for subject, share in low.items()}


def _what_to_try(recording: Recording, detector: Detector | None) -> str:
    if detector is None:
        return "Try --detector velocity or --detector adaptive"
    remedies = [f"--smoothing-ms {max(20, 2 * detector.smoothing_ms):g} for noisy gaze", "a lower --min-fixation-ms"]
    if detector.threshold is not None:
        remedies.insert(1, "a higher --threshold")
    if recording.has_fixations:
        remedies.insert(0, "--detector tracker")
    return f"Check the units, or try {', or '.join(remedies)}"


def misplaced(path: Path, trials: Sequence[Trial], by_number: Sequence[bool], manifest: Manifest) -> dict[int, str]:
    """Why to leave out trials, by their place in `trials`, which are in maze pixels. If most are far, it is refused.

    Trials numbered from 0, or y the wrong way up, would otherwise give wrong scores and no error.
    """
    distances = np.array([_from_entrance(trial, trial.stimulus, manifest) for trial in trials])
    far = distances > _FAR_FROM_ENTRANCE
    if far.mean() > 0.5:
        raise UserError(
            f"{path} does not match the manifest: {far.sum()} of {len(far)} trials begin far from the entrance, "
            f"typically by {np.median(distances[far]):.0f} maze pixels, and the first is trial "
            f"{trials[int(far.argmax())].trial}. Check --units and --origin, that a trial begins when its maze "
            "appears, and that trials are numbered from 1 with none repeated"
        )
    reasons = dict.fromkeys(np.flatnonzero(far).tolist(), "starting far from the maze's entrance")
    numbered: dict[str, list[int]] = {}
    for place in np.flatnonzero(by_number).tolist():
        numbered.setdefault(trials[place].subject, []).append(place)
    for places in numbered.values():
        for shift in _SLIPS:
            slipped = _slipped([trials[place] for place in places], distances[places], shift, manifest)
            reason = "out of step with the manifest, as after a repeated or skipped trial"
            reasons |= dict.fromkeys(places[slipped], reason)
    return reasons


def _from_entrance(trial: Trial, stimulus: str | None, manifest: Manifest) -> float:
    if stimulus is None:
        return np.inf
    return float(np.linalg.norm(trial.xy[0] - manifest.mazes[stimulus].entrance))


def _slipped(trials: Sequence[Trial], distances: np.ndarray, shift: int, manifest: Manifest) -> slice:
    """The stretch of one subject's trials that best fits the mazes `shift` trials on, if there is one.

    After a trial is repeated or skipped, some start near their own entrance by chance. Their neighbours betray them.
    """
    shifted = np.array([_from_entrance(t, manifest.stimulus_numbered(t.trial, shift), manifest) for t in trials])
    gains = np.minimum(distances, _FAR_FROM_ENTRANCE) - np.minimum(shifted, _FAR_FROM_ENTRANCE) + _DOUBT
    totals = np.r_[0, gains.cumsum()]
    stop = int(np.argmax(totals - np.minimum.accumulate(totals)))
    stretch = slice(int(np.argmin(totals[: stop + 1])), stop)
    explained = (distances > _FAR_FROM_ENTRANCE) & (shifted <= _FAR_FROM_ENTRANCE)
    if explained[stretch].sum() < _FEWEST_SLIPPED:
        return slice(0)
    return stretch
