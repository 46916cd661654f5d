"""From one recording to scanpaths, with a count of everything that is left out on the way."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from maze_gaze_env.scanpaths import Scanpaths, Screen, Trial
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers import checks
from maze_gaze_env.trackers.detectors import choose_detector
from maze_gaze_env.trackers.fixations import Finder, Found, Quality
from maze_gaze_env.trackers.geometry import resolved_units
from maze_gaze_env.trackers.manifest import Manifest
from maze_gaze_env.trackers.recording import Block, Finding, Recording, Segment, unused_name
from maze_gaze_env.trackers.screens import geometries_of, size_of
from maze_gaze_env.trackers.settings import ImportSettings
from maze_gaze_env.trackers.showings import Showing, showings_of

_POSITION_PLACES = 6
_NO_FIXATION = "no fixation"
_NOT_IN_MANIFEST = "not in the manifest"


class Conversion:
    def __init__(self, path: Path, recording: Recording, manifest: Manifest | None, settings: ImportSettings) -> None:
        self.path = path
        self.recording = recording
        self.manifest = manifest
        self.settings = settings
        self.findings = [finding for finding in recording.findings if finding.count > 0]
        self.quality: defaultdict[str, Quality] = defaultdict(Quality)  # by subject
        self._excluded = list(recording.notes.get("excluded", []))
        if not recording.has_samples:
            settings.refuse(("min_fixation_share",), path, "which has no samples")
        self._geometries = geometries_of(path, recording, manifest, settings)
        self._finder = Finder(
            self._geometries,
            choose_detector(path, recording, self._geometries, settings),
            settings.min_fixation_ms,
            is_cut=recording.is_cut,
            cuts=settings.cut_fixations or manifest is not None,
            keeps_first=manifest is not None,
        )

    def run(self) -> Scanpaths:
        everything = Segment("", "", "", self.recording.blocks, start=-np.inf)
        self._count_outside(self.recording.segments, [everything], "outside any trial")
        if self.manifest is None:
            return self._in_own_units()
        return self._in_mazes(self.manifest)

    def _in_own_units(self) -> Scanpaths:
        segments = self.recording.segments
        trials = self._trials(list(segments))
        return self._scanpaths(list(trials.values()), self._screen([segments[place] for place in trials]))

    def _in_mazes(self, manifest: Manifest) -> Scanpaths:
        showings = self._showings(manifest)
        trials = self._trials([showing.segment for showing in showings])
        if not trials:
            message = f"no trial of {self.path} with a fixation is in the manifest, by its image or its number"
            if not manifest.trials:
                message += ". Each subject had her own order: give --manifest her own folder, inside that one"
            raise UserError(message)
        shown = [showings[place] for place in trials]
        placed = [self._in_maze(trial, showings[place].segment, manifest) for place, trial in trials.items()]
        misplaced = checks.misplaced(self.path, placed, [showing.by_number for showing in shown], manifest)
        for place, reason in sorted(misplaced.items()):
            self._leave_out(placed[place], reason)
        kept = [trial for place, trial in enumerate(placed) if place not in misplaced]
        screen = self._screen([showing.segment for showing in shown])
        return replace(
            self._scanpaths(kept, screen),
            units="maze_px",
            origin="top_left",
            mazes={trial.stimulus: manifest.mazes[trial.stimulus] for trial in kept},
            maze_px_per_degree=manifest.maze_px_per_degree(manifest.screen if screen is None else screen),
        )

    def _showings(self, manifest: Manifest) -> list[Showing]:
        showings = []
        with_maze = []
        taken: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for segment in self.recording.segments:
            own = showings_of(segment, manifest)
            if own:
                with_maze.append(segment)
            else:
                self._leave_out(segment, _NOT_IN_MANIFEST)
            for showing in own:
                name = unused_name(segment.trial, taken[segment.subject, showing.segment.stimulus])
                showings.append(replace(showing, segment=_trimmed(replace(showing.segment, trial=name))))
        self._count_outside([showing.segment for showing in showings], with_maze, "before or after a trial's maze")
        return showings

    def _trials(self, segments: list[Segment]) -> dict[int, Trial]:
        """Those that pass the checks, by their place in `segments`."""
        found = [self._finder.find(segment) for segment in segments]
        for one in found:
            checks.check_order(self.path, one.trial)
            self.quality[one.trial.subject].add(one.quality)
            self._count_in_trial(one)
        checks.check_on_screen(self.path, found)
        not_fixating = checks.subjects_not_fixating(
            self.path, self.quality, self.recording, self._finder.detector, self.settings.min_fixation_share
        )
        trials = {}
        for place, one in enumerate(found):
            if one.trial.subject in not_fixating:
                self._leave_out(one.trial, not_fixating[one.trial.subject])
            elif len(one.trial.xy) == 0:
                self._leave_out(one.trial, _NO_FIXATION)
            else:
                trials[place] = one.trial
        return trials

    def _in_maze(self, trial: Trial, segment: Segment, manifest: Manifest) -> Trial:
        for block in segment.blocks:
            geometry = self._geometries[block]
            if geometry.screen is not None and size_of(geometry.screen) != size_of(manifest.screen):
                raise UserError(
                    f"in trial {trial.trial} of {self.path} the screen is {size_of(geometry.screen)} px, "
                    f"but the stimuli were made for {size_of(manifest.screen)}"
                )
        return trial._replace(xy=manifest.to_maze(geometry.to_screen(trial.xy)))

    def _screen(self, segments: list[Segment]) -> Screen | None:
        """The one that these trials share, if they do."""
        screens = {self._geometries[block].screen for segment in segments for block in segment.blocks}
        if len(screens) > 1:
            what = "in one file, so each trial's positions are on its own"
            self.findings.append(Finding(len(screens), "different screen", what, left_out=False))
            return None
        return next(iter(screens), None)

    def _scanpaths(self, trials: list[Trial], screen: Screen | None) -> Scanpaths:
        recording = self.recording
        detector = self._finder.detector
        return Scanpaths.from_trials(
            [trial._replace(xy=trial.xy.round(_POSITION_PLACES)) for trial in trials],
            units=resolved_units(self.path, recording.units, self.settings.units),
            origin=recording.origin if self.settings.origin is None else self.settings.origin,
            screen=screen,
            device=recording.device,
            detector=recording.detector if detector is None else detector.describe(),
            mazes=recording.mazes,
            notes={**recording.notes, "excluded": self._excluded},
            maze_px_per_degree=recording.maze_px_per_degree,
        )

    def _leave_out(self, trial: Trial | Segment, reason: str) -> None:
        self._excluded.append({"subject": trial.subject, "trial": trial.trial, "reason": reason})
        what = f"with {reason}" if reason == _NO_FIXATION else reason
        self.findings.append(Finding(1, "trial", what, trial.subject, trial.trial))

    def _count_in_trial(self, found: Found) -> None:
        labels = (found.trial.subject, found.trial.trial)
        findings = [
            Finding(found.too_short, "fixation", "shorter than --min-fixation-ms", *labels),
            Finding(found.fixations_far_off, "fixation", "far off the screen", *labels, left_out=False),
            Finding(found.quality.samples_far_off, "sample", "far off the screen", *labels, left_out=False),
        ]
        self.findings += [finding for finding in findings if finding.count > 0]

    def _count_outside(self, kept: Sequence[Segment], whole: Sequence[Segment], what: str) -> None:
        """The samples, or the tracker's fixations, that lie in `whole` and not in `kept`."""
        if self.recording.is_cut:
            return
        counts = {}
        if self.recording.has_samples:
            counts["sample"] = sum(map(_samples_in, whole)) - sum(map(_samples_in, kept))
        if self._finder.detector is None:
            counts["fixation"] = len(self._fixations_in(whole)) - len(self._fixations_in(kept))
        self.findings += [Finding(count, noun, what) for noun, count in counts.items() if count > 0]

    def _fixations_in(self, segments: Sequence[Segment]) -> set[tuple[Block, float]]:
        """The tracker's own, each by its block and onset."""
        inside = set()
        for segment in segments:
            for block in segment.blocks:
                own = block.fixations
                has_begun = own.end > segment.start if self._finder.cuts else own.onset >= segment.start
                inside |= {(block, onset) for onset in own.onset[has_begun & (own.onset < segment.end)].tolist()}
        return inside


def _samples_in(segment: Segment) -> int:
    return sum(len(block.time[block.between(segment.start, segment.end)]) for block in segment.blocks)


def _trimmed(segment: Segment) -> Segment:
    """Without the blocks that lie wholly outside it, such as a drift check's on another screen."""
    if len(segment.blocks) == 1:
        return segment

    def touches(block: Block) -> bool:
        times = [*block.time[:1], *block.time[-1:], *block.fixations.onset[:1], *block.fixations.end[-1:]]
        return bool(times) and min(times) < segment.end and max(times) >= segment.start

    return replace(segment, blocks=list(filter(touches, segment.blocks)))
