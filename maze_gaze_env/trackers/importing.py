"""Read a lab's files, find their fixations, and place them in the mazes."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from maze_gaze_env.checks import check_choice
from maze_gaze_env.files import PathLike
from maze_gaze_env.scanpaths import Scanpaths, Screen, Trial
from maze_gaze_env.scanpaths.detection import Detector
from maze_gaze_env.scanpaths.storage import concatenate
from maze_gaze_env.scanpaths.tables import check_size
from maze_gaze_env.trackers import eyelink, fixation_table, sample_table
from maze_gaze_env.trackers.geometry import Geometry
from maze_gaze_env.trackers.recording import ImportSettings, Recording, Segment
from maze_gaze_env.trackers.stimuli import Manifest, read_manifest

# Tried in order. Each returns None for a file that is not of its kind.
FORMATS: list[Callable[[Path, ImportSettings], Recording | None]] = [
    eyelink.read,
    sample_table.read,
    fixation_table.read,
]

_FAR_FROM_ENTRANCE = 7.0  # maze pixels, or 2.5°: more than any calibration that a lab would accept


@dataclass
class Quality:
    """What the samples of one subject showed, for the quality report."""

    loss: list[float] = field(default_factory=list)  # of each trial
    main_sequence: list[np.ndarray] = field(default_factory=list)  # of each trial, in degrees


def import_scanpaths(
    files: PathLike | Sequence[PathLike], manifest: PathLike | None = None, **settings: Any
) -> Scanpaths:
    """Fixations from tracker files, in their own units or, with a `manifest`, in maze pixels.

    `settings` are the fields of `ImportSettings`. Trials that are left out are in `notes["excluded"]`.
    """
    return import_with_quality(
        [files] if isinstance(files, str | os.PathLike) else files, manifest, ImportSettings(**settings)
    )[0]


def import_with_quality(
    files: Sequence[PathLike], manifest: PathLike | None, settings: ImportSettings
) -> tuple[Scanpaths, dict[str, Quality]]:
    check_choice("detector", settings.detector, ["auto", "velocity", "adaptive", "tracker"])
    check_choice("eye", settings.eye, ["both", "left", "right"])
    if not files:
        raise ValueError("give at least one file to import")
    plan, quality = None if manifest is None else read_manifest(manifest), dict[str, Quality]()
    return concatenate([_import(Path(file), plan, settings, quality) for file in files]), quality


def _import(path: Path, manifest: Manifest | None, settings: ImportSettings, quality: dict[str, Quality]) -> Scanpaths:
    check_size(path)
    recording = next(filter(None, (read(path, settings) for read in FORMATS)))
    geometry = Geometry(
        settings.units or recording.units, settings.origin or recording.origin, _screen(recording, manifest, settings)
    )
    detector = _detector(recording, geometry, settings)
    notes = dict(recording.carried.get("notes", {}))
    excluded, trials = list(notes.get("excluded", [])), []
    for segment in recording.segments:
        trial = _fixations(segment, detector, geometry, quality)
        reason = None if len(trial.xy) else "no fixation"
        if manifest and not reason:
            if stimulus := manifest.stimulus_of(trial):
                trial = trial._replace(stimulus=stimulus, xy=manifest.to_maze(geometry.to_screen(trial.xy)))
            else:
                reason = "not in the manifest"
        if reason:
            excluded.append({"subject": trial.subject, "trial": trial.trial, "reason": reason})
        else:
            trials.append(trial._replace(xy=trial.xy.round(6)))
    if manifest:
        _check_placement(path, trials, manifest)
    return Scanpaths.from_trials(
        trials,
        units="maze_px" if manifest else geometry.units,
        origin="top_left" if manifest else geometry.origin,
        screen=geometry.screen,
        device=recording.device,
        detector=detector.describe() if detector else recording.carried.get("detector", {"name": "tracker"}),
        mazes={t.stimulus: manifest.mazes[t.stimulus] for t in trials}
        if manifest
        else recording.carried.get("mazes", {}),
        notes=notes | {"excluded": excluded},
    )


def _screen(recording: Recording, manifest: Manifest | None, settings: ImportSettings) -> Screen | None:
    given = settings.screen_px and Screen(*settings.screen_px)
    screen = given or recording.screen or (manifest and manifest.screen)
    if manifest and screen:
        sizes = [f"{s.width_px} × {s.height_px}" for s in (screen, manifest.screen)]
        if sizes[0] != sizes[1]:
            raise ValueError(f"the recording's screen is {sizes[0]} px, but the stimuli were made for {sizes[1]}")
        screen = manifest.screen
    measures = {name: value for name, value in asdict(settings).items() if name.endswith("_cm") and value is not None}
    if measures and not screen:
        raise ValueError("the file does not give the screen's size in pixels: add --screen-px WIDTH HEIGHT")
    return replace(screen, **measures) if screen else None


def _detector(recording: Recording, geometry: Geometry, settings: ImportSettings) -> Detector | None:
    """None for the tracker's own fixations."""
    has_samples = any(segment.samples for segment in recording.segments)
    has_events = any(segment.fixations and len(segment.fixations.xy) for segment in recording.segments)
    name = settings.detector
    if name == "auto":
        name = (
            "velocity"
            if has_samples and geometry.knows_degrees
            else "tracker"
            if has_events or not has_samples
            else "adaptive"
        )
    if name == "tracker":
        if has_samples and not has_events:
            raise ValueError("the file has none of the tracker's own fixations: leave out --detector")
        return None
    if not has_samples:
        raise ValueError(f"the {name} detector needs samples, and the file has only fixations")
    return Detector(settings.smoothing_ms, settings.threshold if name == "velocity" else None, settings.min_fixation_ms)


def _fixations(segment: Segment, detector: Detector | None, geometry: Geometry, quality: dict[str, Quality]) -> Trial:
    trace, own = segment.samples, segment.fixations
    if trace is None:
        assert own
        return own._replace(xy=own.xy[:0], onset_s=own.onset_s[:0], duration_s=own.duration_s[:0]) if detector else own
    record = quality.setdefault(trace.subject, Quality())
    record.loss.append(trace.loss)
    if segment.pixels_per_degree is not None and not geometry.knows_degrees:
        degrees = trace.eyes / segment.pixels_per_degree.astype(np.float32)
    elif geometry.knows_degrees or (detector and detector.threshold):
        degrees = geometry.to_degrees(trace.eyes)
    else:
        return detector.detect(trace, trace.eyes).trial if detector else own  # type: ignore[return-value]
    detection = (detector or Detector()).detect(trace, degrees)
    record.main_sequence.append(detection.main_sequence)
    return own if own and not detector else detection.trial


def _check_placement(path: Path, trials: list[Trial], manifest: Manifest) -> None:
    """Trials numbered from 0, or y the wrong way up, would otherwise give wrong scores and no error."""
    if not trials:
        raise ValueError(f"no trial of {path} with a fixation is in the manifest, by its image or its number")
    nearest = np.median([np.linalg.norm(t.xy[:3] - manifest.mazes[t.stimulus].entrance, axis=1).min() for t in trials])
    if nearest > _FAR_FROM_ENTRANCE:
        raise ValueError(
            f"{path} does not match the manifest: trials typically begin {nearest:.0f} maze pixels from the "
            "entrance. Check --units and --origin, and that trials are numbered from 1"
        )
