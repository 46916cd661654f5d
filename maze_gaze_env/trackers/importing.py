"""Read a lab's files, find their fixations, and place them in the mazes."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from maze_gaze_env.scanpaths import Scanpaths, Screen, Trial
from maze_gaze_env.scanpaths.record import concatenate
from maze_gaze_env.scanpaths.table_files import check_size
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike
from maze_gaze_env.support.validation import check_choice
from maze_gaze_env.trackers import eyelink, fixation_table, sample_table
from maze_gaze_env.trackers.fixations import Quality, choose_detector, fixations_of
from maze_gaze_env.trackers.geometry import Geometry
from maze_gaze_env.trackers.manifest import Manifest, read_manifest
from maze_gaze_env.trackers.recording import ImportSettings, Recording

# Tried in order. Each returns None for a file that is not of its kind.
FORMATS: list[Callable[[Path, ImportSettings], Recording | None]] = [
    eyelink.read,
    sample_table.read,
    fixation_table.read,
]

_FAR_FROM_ENTRANCE = 7.0  # maze pixels, or 2.5°: more than any calibration that a lab would accept


def import_scanpaths(
    files: PathLike | Sequence[PathLike], manifest: PathLike | None = None, **settings: Any
) -> Scanpaths:
    """Fixations from tracker files, in their own units or, with a `manifest`, in maze pixels.

    `settings` are the fields of `ImportSettings`. Trials that are left out are in `notes["excluded"]`.
    """
    paths = [files] if isinstance(files, str | os.PathLike) else files
    return import_with_quality(paths, manifest, ImportSettings(**settings))[0]


def import_with_quality(
    files: Sequence[PathLike], manifest: PathLike | None, settings: ImportSettings
) -> tuple[Scanpaths, dict[str, Quality]]:
    check_choice("detector", settings.detector, ["auto", "velocity", "adaptive", "tracker"])
    check_choice("eye", settings.eye, ["both", "left", "right"])
    if not files:
        raise UserError("give at least one file to import")
    if manifest is not None:  # the fixation on the entrance begins before its maze is shown
        settings = replace(settings, cut_fixations=True)
    plan, quality = None if manifest is None else read_manifest(manifest), dict[str, Quality]()
    return concatenate([_import(Path(file), plan, settings, quality) for file in files]), quality


def _import(path: Path, manifest: Manifest | None, settings: ImportSettings, quality: dict[str, Quality]) -> Scanpaths:
    check_size(path)
    recording = next(filter(None, (read(path, settings) for read in FORMATS)))
    screen = _screen(recording, manifest, settings)
    geometry = Geometry(
        settings.units or recording.units, settings.origin or recording.origin, screen, recording.maze_px_per_degree
    )
    detector = choose_detector(recording, geometry, settings)
    trials, excluded = [], list(recording.notes.get("excluded", []))
    for segment in recording.segments:
        trial = fixations_of(segment, detector, geometry, quality)
        stimulus = manifest.stimulus_of(trial) if manifest else trial.stimulus
        if stimulus is None or not len(trial.xy):
            reason = "not in the manifest" if len(trial.xy) else "no fixation"
            excluded.append({"subject": trial.subject, "trial": trial.trial, "reason": reason})
        else:
            xy = manifest.to_maze(geometry.to_screen(trial.xy)) if manifest else trial.xy
            trials.append(trial._replace(stimulus=stimulus, xy=xy.round(6)))

    units, origin, mazes = geometry.units, geometry.origin, recording.mazes
    scale = recording.maze_px_per_degree
    if manifest:
        _check_placement(path, trials, manifest)
        scale = manifest.maze_px_per_degree(screen or manifest.screen)
        units, origin, mazes = "maze_px", "top_left", {t.stimulus: manifest.mazes[t.stimulus] for t in trials}
    return Scanpaths.from_trials(
        trials,
        units=units,
        origin=origin,
        screen=screen,
        device=recording.device,
        detector=detector.describe() if detector else recording.detector,
        mazes=mazes,
        notes={**recording.notes, "excluded": excluded},
        maze_px_per_degree=scale,
    )


def _screen(recording: Recording, manifest: Manifest | None, settings: ImportSettings) -> Screen | None:
    given = settings.screen_px and Screen(*settings.screen_px)
    screen = given or recording.screen or (manifest and manifest.screen)
    if manifest and screen:
        sizes = [f"{s.width_px} × {s.height_px}" for s in (screen, manifest.screen)]
        if sizes[0] != sizes[1]:
            raise UserError(f"the recording's screen is {sizes[0]} px, but the stimuli were made for {sizes[1]}")
        screen = manifest.screen
    measures = {name: value for name, value in asdict(settings).items() if name.endswith("_cm") and value is not None}
    if measures and not screen:
        raise UserError("the file does not give the screen's size in pixels: add --screen-px WIDTH HEIGHT")
    return replace(screen, **measures) if screen else None


def _check_placement(path: Path, trials: list[Trial], manifest: Manifest) -> None:
    """Trials numbered from 0, or y the wrong way up, would otherwise give wrong scores and no error."""
    if not trials:
        raise UserError(f"no trial of {path} with a fixation is in the manifest, by its image or its number")
    nearest = np.median([np.linalg.norm(t.xy[:3] - manifest.mazes[t.stimulus].entrance, axis=1).min() for t in trials])
    if nearest > _FAR_FROM_ENTRANCE:
        raise UserError(
            f"{path} does not match the manifest: trials typically begin {nearest:.0f} maze pixels from the "
            "entrance. Check --units and --origin, and that trials are numbered from 1"
        )
