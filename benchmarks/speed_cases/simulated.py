"""Simulated inputs for the timings."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from maze_gaze_env import Scanpaths, generate_mazes
from maze_gaze_env.datasets import li2022
from maze_gaze_env.scanpaths import Trial


def people(subjects):
    """Each subject follows the path of the same 100 mazes."""
    rng = np.random.default_rng(0)
    trials = []
    mazes = {str(i): maze for i, maze in enumerate(generate_mazes(100, seed=0))}
    for subject in range(subjects):
        for name, maze in mazes.items():
            xy = rng.normal(maze.path[::4], 1)
            seconds = rng.lognormal(-1.4, 0.3, len(xy))
            trials.append(Trial(f"s{subject}", name, name, xy, seconds.cumsum() - seconds, seconds))
    return Scanpaths.from_trials(trials, mazes=mazes)


def gaze(minutes, eyes=1):
    """(eyes, n, 2) screen pixels at 1000 Hz, with a saccade every 300 ms."""
    rng = np.random.default_rng(0)
    xy = rng.uniform(200, 900, (200 * minutes, 2)).repeat(300, 0)
    return rng.normal(xy, 0.3, (eyes, *xy.shape))


def write_asc(path, minutes):
    """One binocular recording block."""
    left, right = gaze(minutes, eyes=2)
    n = len(left)
    pupil = np.full((n, 1), 1900.0)
    samples = pl.DataFrame(np.hstack([left, pupil, right, pupil])).with_row_index(offset=1_000_000)
    lines = samples.with_columns(flags=pl.lit(".....")).write_csv(
        separator="\t", include_header=False, float_precision=1
    )
    Path(path).write_text(
        "** EYELINK II CL v6.14\n"
        "MSG\t999998 RECCFG CR 1000 2 1 LR\n"
        "MSG\t999999 GAZE_COORDS 0 0 1919 1079\n"
        "START\t1000000 \tLEFT\tRIGHT\tSAMPLES\tEVENTS\n"
        "SAMPLES\tGAZE\tLEFT\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2\n"
        + lines.replace("\t", "\t  ").replace("  .....", ".....")
        + f"END\t{1_000_000 + n} \tSAMPLES\tEVENTS\tRES\t 38.0\t 38.0\n"
    )


def write_samples(path, minutes):
    """A table with a trial every three seconds."""
    table = pl.DataFrame(gaze(minutes)[0], ["x", "y"]).with_row_index("time_ms")
    table.with_columns(trial=pl.col("time_ms") // 3000).write_csv(path, float_precision=1)


def write_repository(folder, subjects):
    """A folder laid out like Li et al.'s, with 100 trials of 3 s by each subject."""
    x, y = gaze(1)[0, :3000].T / 1080
    trace = json.dumps({"eye_x": x.tolist(), "eye_y": y.tolist(), "flag_saccade": [i % 300 < 20 for i in range(3000)]})
    walls = [[[i, j], [i + 1, j]] for i in range(20) for j in range(1, 20)]
    stimulus = json.dumps([20, 20, [[i, 5] for i in range(20)], walls])
    files = {f"maze_stimuli_full_200trial_2repeat/{trial}": stimulus for trial in range(100)}
    files |= {f"human_eye_data/S{subject}/{trial}.json": trace for subject in range(subjects) for trial in range(100)}
    for part in ("mem", "saccade"):
        files |= {f"saved_models/{part}cnn-{objective}0.2-it1850000.pt": "" for objective in li2022.OBJECTIVES}
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)
