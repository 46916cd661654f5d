"""The data of Li, Watters, Wang, Sohn and Jazayeri (2022): stimuli, eye traces and trained networks."""

import io
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import platformdirs
import polars as pl

from maze_gaze_env.datasets.sources import members
from maze_gaze_env.mazes import Maze, MazeSet
from maze_gaze_env.scanpaths import Scanpaths, Trial, read_scanpaths, write_scanpaths
from maze_gaze_env.scanpaths.detection import Detector, Trace, fixations_in
from maze_gaze_env.scanpaths.storage import read_about
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike, atomic, reading
from maze_gaze_env.task.field import PIXELS_PER_DEGREE

URL = "https://github.com/jazlab/Maze_Task_2022/archive/f1073987df4174a44628f8063b19d74c28084f36.tar.gz"
CREDIT = "Jason Li, Nicholas Watters, Sandy Wang, Hansem Sohn and Mehrdad Jazayeri (2022), MIT licence"
OBJECTIVES = ("exit", "sim", "hybrid")
RATE = 1000

_WANTED = re.compile(
    r"(?:^|/)(?:maze_stimuli_full_200trial_2repeat/(?P<stimulus>\d+)"
    r"|human_eye_data/S(?P<subject>\d+)/(?P<trial>\d+)\.json"
    r"|saved_models/(?P<network>(?:saccade|mem)cnn-(?:exit|sim|hybrid))0\.2-it1850000\.pt)$"
)


def home() -> Path:
    """Where the data set is kept, whether or not it has been added."""
    return Path(os.environ.get("MAZE_GAZE_HOME") or platformdirs.user_data_dir("maze-gaze")) / "li2022"


def is_added() -> bool:
    return (home() / "fixations.csv").exists()


def file(name: str) -> Path:
    if not is_added():
        raise FileNotFoundError("the li2022 data set has not been added: run `maze-gaze data add li2022`")
    return home() / name


def add(source: PathLike = URL, *, overwrite: bool = False, progress: Callable[[int], object] = int) -> Scanpaths:
    """Convert the authors' repository, given as a folder, an archive or a URL, and keep it in `home()`."""
    mazes, traces = {}, {}
    with atomic(home(), overwrite=overwrite) as folder:
        folder.mkdir()
        for count, (name, content) in enumerate(members(source, _WANTED), 1):
            with reading(name.string):
                if name["stimulus"]:
                    mazes[int(name["stimulus"])] = _maze(*json.loads(content)[:4])
                elif name["subject"]:
                    traces[int(name["subject"]), int(name["trial"])] = _samples(json.loads(content))
                else:
                    (folder / f"{name['network']}.pt").write_bytes(content)
            progress(count)
        if not traces or {trial for _, trial in traces} - set(mazes) or len(list(folder.iterdir())) < 6:
            raise UserError(f"{source} lacks some of Li et al.'s stimuli, eye traces or saved models")

        labelled = [
            samples.with_columns(subject=pl.lit(f"S{subject}"), trial=pl.lit(str(trial)))
            for (subject, trial), samples in sorted(traces.items())
        ]
        parquet = io.BytesIO()  # Polars would report a full disk as an error of its own
        pl.concat(labelled).write_parquet(parquet)
        (folder / "traces.parquet").write_bytes(parquet.getbuffer())
        trials = [fixations_in(trace, ~flags) for trace, flags in _traces(folder / "traces.parquet")]
        scanpaths = Scanpaths.from_trials(
            trials,
            device="EyeLink 1000 Plus",
            detector={"name": "authors' flags", "min_fixation_ms": 100},
            mazes={str(number): maze for number, maze in sorted(mazes.items())},
            notes={"credit": CREDIT, "excluded": _excluded(trials)},
        )
        write_scanpaths(scanpaths, folder / "fixations.csv")
    return scanpaths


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
        notes={"credit": CREDIT, "excluded": _excluded(trials)},
    )


def _read_fixations() -> Scanpaths:
    table = file("fixations.csv")
    try:
        scanpaths = read_scanpaths(table)
        whole = table.read_bytes().endswith(b"\n")
        if not read_about(table)["fixations"]:  # version 1 does not say how many there should be
            trials = len(scanpaths) + len(scanpaths.notes["excluded"])
            whole = whole and trials == _trials_traced()
    except (ValueError, FileNotFoundError, pl.exceptions.PolarsError):
        whole = False
    if not whole:
        raise UserError(f"the data in {home()} are cut short or damaged: run `maze-gaze data add li2022 --replace`")
    return scanpaths


def _trials_traced() -> int:
    trials = pl.scan_parquet(file("traces.parquet")).select("subject", "trial").unique()
    return len(trials.collect(engine="streaming"))


def stimuli() -> MazeSet:
    """The 200 mazes, in the order in which the authors' 400 files first show them."""
    return MazeSet.of(list(dict.fromkeys(load().mazes.values())))


def traces() -> Iterator[tuple[Trace, np.ndarray]]:
    """Each trial's samples in maze pixels, and which of them the authors flagged as saccade."""
    return _traces(file("traces.parquet"))


def _traces(path: Path) -> Iterator[tuple[Trace, np.ndarray]]:
    try:
        table = pl.read_parquet(path)
    except pl.exceptions.PolarsError:
        raise UserError(f"{path} is cut short or damaged: run `maze-gaze data add li2022 --replace`") from None
    xy, flags, start = table.select("x", "y").to_numpy(order="c"), table["saccade"].to_numpy(), 0
    for subject, trial, n in table.group_by("subject", "trial", maintain_order=True).len().iter_rows():
        own, start = slice(start, start + n), start + n
        yield Trace(subject, trial, trial, np.arange(n) / RATE, xy[None, own].astype(float)), flags[own]


def _maze(width: int, height: int, path: list, walls: list) -> Maze:
    """The authors count cells with y up, and give a wall as the two cell corners that it joins."""
    if (width, height) != (20, 20):
        raise UserError(f"a stimulus has 20 × 20 cells, not {width} × {height}")
    image = np.ones((39, 39), np.uint8)
    image[1::2, 1::2] = 0
    x, y = np.array(walls, int).reshape(-1, 2, 2).sum(1).T - 1
    image[38 - y, x] = 0
    return Maze(image, np.array(path) * [2, -2] + [0, 38])


def _samples(record: dict) -> pl.DataFrame:
    """The authors give fractions of the screen with y up. The maze fills 0.7 of it."""
    x, y, flags = np.array([record["eye_x"], record["eye_y"], record["flag_saccade"]], float)
    x, y = -0.5 + 39 * (x - 0.15) / 0.7, -0.5 + 39 * (0.8 - y) / 0.7
    return pl.DataFrame({"x": x.astype(np.float32), "y": y.astype(np.float32), "saccade": flags != 0})


def _excluded(trials: list[Trial]) -> list[dict[str, str]]:
    return [{"subject": t.subject, "trial": t.trial, "reason": "no fixation"} for t in trials if not len(t.xy)]
