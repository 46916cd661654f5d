"""The data of Li, Watters, Wang, Sohn and Jazayeri (2022): stimuli, eye traces and trained networks."""

import hashlib
import io
import os
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import platformdirs
import polars as pl

from maze_gaze_env.datasets.declaration import Presentation, Source
from maze_gaze_env.datasets.held_out import li2022_numbers
from maze_gaze_env.datasets.li2022_repository import Repository, read_repository
from maze_gaze_env.datasets.progress import Progress
from maze_gaze_env.mazes import Maze, MazeSet
from maze_gaze_env.scanpaths import Scanpaths, Trial, read_scanpaths, write_scanpaths
from maze_gaze_env.scanpaths.detection import Detector, Trace, fixations_in
from maze_gaze_env.scanpaths.storage import read_about
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike, atomic

CREDIT = "Jason Li, Nicholas Watters, Sandy Wang, Hansem Sohn and Mehrdad Jazayeri (2022), MIT licence"
SOURCE = Source(
    url="https://github.com/jazlab/Maze_Task_2022/archive/f1073987df4174a44628f8063b19d74c28084f36.tar.gz",
    sha256=None,  # the authors publish none, so the mazes and the networks are checked one by one
    unpacked_mb=730,
)

PRESENTATION = Presentation(screen_degrees=20, maze_degrees=14, maze_px=39, maze_left=0.15, maze_top=0.8)
PIXELS_PER_DEGREE = PRESENTATION.maze_px_per_degree
DEVICE = "EyeLink 1000 Plus"
RATE = 1000  # samples a second
MIN_FIXATION_MS = 100

OBJECTIVES = ("exit", "sim", "hybrid")
NETWORK_SHA256 = {
    "memcnn-exit": "c10818c412186d5a25ccaae17f238c587b6c9752a3295f993c14a6d0fad370de",
    "memcnn-hybrid": "565cc287cfb53f556cbaf269c0c8d3e0ae115f1e131eadb59e2428d69dc60432",
    "memcnn-sim": "481d028493663f3bbd5100509f56ecd0a60fa1fdec63214776a03c85a2dbd954",
    "saccadecnn-exit": "c47c8203df1b3c30280c887251b4860e1bfaa1da07fc7142056381caed2e7e2a",
    "saccadecnn-hybrid": "88c3ab32a7cfc20ec474c8ffabdd1ec0fbb6a01d585da9c4ceaabf3b7cdb38ed",
    "saccadecnn-sim": "80a6de8e0a0ca8b63a72eeee348003276e9737edfbcf32953886a12747a97d18",
}

_FIXATIONS = "fixations.csv"
_TRACES = "traces.parquet"
_REPAIR = "run `maze-gaze data add li2022 --replace`"


def home() -> Path:
    """Where the data set is kept, whether or not it has been added."""
    chosen = os.environ.get("MAZE_GAZE_HOME", "")
    if chosen == "":
        return Path(platformdirs.user_data_dir("maze-gaze"), "li2022")
    return Path(chosen, "li2022")


def is_added() -> bool:
    return (home() / _FIXATIONS).exists()


def file(name: str) -> Path:
    if not is_added():
        raise FileNotFoundError("the li2022 data set has not been added: run `maze-gaze data add li2022`")
    return home() / name


def add(source: PathLike | None = None, *, overwrite: bool = False, progress: Progress | None = None) -> Scanpaths:
    """Convert the authors' repository, and keep it in `home()`.

    `source` is a copy of it: a folder, an archive or a URL. By default it is downloaded from `SOURCE`, and then its
    mazes and networks must be the published ones.
    """
    if source is None:
        source = SOURCE.url
    if progress is None:
        progress = Progress()
    with atomic(home(), overwrite=overwrite) as folder:
        repository = _fetch(str(source), progress)
        _check_complete(repository, str(source))
        if source == SOURCE.url:
            _check_published(repository)
        folder.mkdir()
        return _store(repository, folder)


def load(detector: Detector | None = None) -> Scanpaths:
    """Fixations between the authors' flagged saccades, or as `detector` finds them in the raw traces."""
    scanpaths = _read_fixations()
    if detector is None:
        return scanpaths
    trials = [detector.detect(trace, trace.eyes / PIXELS_PER_DEGREE).trial for trace, _ in traces()]
    return replace(
        scanpaths,
        fixations=Scanpaths.from_trials(trials).fixations,
        detector=detector.describe(),
        notes=_notes(trials),
    )


def stimuli() -> MazeSet:
    """The 200 mazes, in the order in which the authors' 400 files first show them."""
    distinct = dict.fromkeys(load().mazes.values())
    return MazeSet.of(list(distinct))


def traces() -> Iterator[tuple[Trace, np.ndarray]]:
    """Each trial's samples in maze pixels, and which of them the authors flagged as saccade."""
    return _read_traces(file(_TRACES))


def unpublished_parts() -> list[str]:
    """What differs between the copy in `home()` and the authors' release. The eye traces are not compared."""
    weights = {network: file(f"{network}.pt").read_bytes() for network in NETWORK_SHA256}
    return _differences(list(stimuli()), weights)


def _fetch(source: str, progress: Progress) -> Repository:
    if not source.startswith(("http://", "https://")):
        return read_repository(Path(source), source, PRESENTATION, progress.read)

    from maze_gaze_env.datasets.download import download  # slow to import, and needed once

    sha256 = SOURCE.sha256 if source == SOURCE.url else None
    with tempfile.TemporaryDirectory() as scratch:
        archive = download(source, sha256, Path(scratch), progress.downloaded)
        return read_repository(archive, source, PRESENTATION, progress.read)


def _check_complete(repository: Repository, source: str) -> None:
    has_traces = len(repository.samples) > 0
    has_their_mazes = all(stimulus in repository.mazes for _, stimulus in repository.samples)
    hclass_names = repository.weights.keys() == NETWORK_SHA256.keys()
    if not (has_traces and has_their_mazes and hclass_names):
        raise UserError(f"{source} lacks some of Li et al.'s stimuli, eye traces or saved models")


def _check_published(repository: Repository) -> None:
    mazes = [repository.mazes[stimulus] for stimulus in sorted(repository.mazes)]
    differences = _differences(mazes, repository.weights)
    if differences:
        raise UserError(
            f"{SOURCE.url} differs from what Li et al. published, in {', '.join(differences)}: "
            "try again, or fetch it by hand and pass it with --from"
        )


def _differences(mazes: list[Maze], weights: Mapping[str, bytes]) -> list[str]:
    differences = []
    distinct_digests = dict.fromkeys(maze.digest for maze in mazes)
    if list(distinct_digests) != list(li2022_numbers()):
        differences.append("the mazes")
    for network, sha256 in NETWORK_SHA256.items():
        if hashlib.sha256(weights[network]).hexdigest() != sha256:
            differences.append(network)
    return differences


def _store(repository: Repository, folder: Path) -> Scanpaths:
    for network, content in repository.weights.items():
        (folder / f"{network}.pt").write_bytes(content)

    _write_traces(repository, folder / _TRACES)
    trials = [fixations_in(trace, ~flags, MIN_FIXATION_MS) for trace, flags in _read_traces(folder / _TRACES)]
    scanpaths = Scanpaths.from_trials(
        trials,
        device=DEVICE,
        detector={"name": "authors' flags", "min_fixation_ms": MIN_FIXATION_MS},
        mazes={str(stimulus): maze for stimulus, maze in sorted(repository.mazes.items())},
        notes=_notes(trials),
        maze_px_per_degree=PIXELS_PER_DEGREE,
    )
    write_scanpaths(scanpaths, folder / _FIXATIONS)
    return scanpaths


def _notes(trials: list[Trial]) -> dict[str, object]:
    empty = [trial for trial in trials if len(trial.xy) == 0]
    excluded = [{"subject": trial.subject, "trial": trial.trial, "reason": "no fixation"} for trial in empty]
    return {"credit": CREDIT, "excluded": excluded}


def _write_traces(repository: Repository, path: Path) -> None:
    labelled = [
        samples.with_columns(subject=pl.lit(f"S{subject}"), trial=pl.lit(str(stimulus)))
        for (subject, stimulus), samples in sorted(repository.samples.items())
    ]
    parquet = io.BytesIO()  # Polars would report a full disk as an error of its own
    pl.concat(labelled).write_parquet(parquet)
    path.write_bytes(parquet.getbuffer())


def _read_traces(path: Path) -> Iterator[tuple[Trace, np.ndarray]]:
    try:
        table = pl.read_parquet(path)
    except pl.exceptions.PolarsError:
        raise UserError(f"{path} is cut short or damaged: {_REPAIR}") from None
    xy = table.select("x", "y").to_numpy(order="c")
    flags = table["saccade"].to_numpy()

    start = 0
    for subject, trial, count in table.group_by("subject", "trial", maintain_order=True).len().iter_rows():
        rows = slice(start, start + count)
        one_eye = xy[None, rows].astype(float)
        yield Trace(subject, trial, stimulus=trial, time=np.arange(count) / RATE, eyes=one_eye), flags[rows]
        start += count


def _read_fixations() -> Scanpaths:
    table = file(_FIXATIONS)
    damaged = UserError(f"the data in {home()} are cut short or damaged: {_REPAIR}")
    try:
        scanpaths = read_scanpaths(table)
        is_whole = _is_whole(table, scanpaths)
    except ValueError, FileNotFoundError, pl.exceptions.PolarsError:
        raise damaged from None
    if not is_whole:
        raise damaged
    return replace(scanpaths, maze_px_per_degree=PIXELS_PER_DEGREE)  # version 1 of the file does not state it


def _is_whole(table: Path, scanpaths: Scanpaths) -> bool:
    if not table.read_bytes().endswith(b"\n"):
        return False
    states_its_length = bool(read_about(table)["fixations"])  # version 1 does not
    if states_its_length:
        return True  # reading it has checked that
    traced = pl.scan_parquet(file(_TRACES)).select("subject", "trial").unique()
    trials_traced = len(traced.collect(engine="streaming"))
    return len(scanpaths) + len(scanpaths.notes.get("excluded", [])) == trials_traced
