"""Commands and functions, at the usual size and at ten times that

Seconds, once each, on simulated data. A command's time includes starting Python and, for most agents, torch.
"""

import shlex
from pathlib import Path

import numpy as np

from maze_gaze_agents import load_agent
from maze_gaze_env import Scanpaths, generate_mazes, load_mazes, read_scanpaths, save_mazes
from maze_gaze_env.fovea import FOVEAS
from maze_gaze_env.scanpaths import Trial, write_scanpaths
from maze_gaze_train.rollout import rollout
from speed_cases import in_fresh_process, seconds
from speed_cases.importing import write_asc


def people(subjects):
    rng, mazes = np.random.default_rng(0), {str(i): maze for i, maze in enumerate(generate_mazes(100, 0))}
    trials = [
        Trial(f"s{s}", name, name, xy + rng.normal(0, 1, xy.shape), np.arange(len(xy)) / 4, np.full(len(xy), 0.25))
        for s in range(subjects)
        for name, maze in mazes.items()
        for xy in [maze.path[::4]]
    ]
    return Scanpaths.from_trials(trials, mazes=mazes)


def command(line):
    code = f"from maze_gaze_train.cli import main\ntry: assert main({shlex.split(line)}) == 0\nexcept SystemExit: pass"
    return in_fresh_process(code)[0]


def timings(k):
    """Each case's name and seconds, at k times the usual size."""
    mazes, scanpaths, observer = generate_mazes(200 * k, 0), people(3 * k), load_agent("ideal-observer")
    write_asc(f"{k}.asc", k)
    Path(f"{k}.toml").write_text(f'[grid]\nagent = ["sim"]\nseed = {list(range(24 * k))}')
    yield "`save_mazes`, 200 mazes", seconds(lambda: save_mazes(mazes, f"mazes{k}.json"))
    yield "`load_mazes`, 200 mazes", seconds(lambda: load_mazes(f"mazes{k}.json"))
    yield "`write_scanpaths`, 300 trials", seconds(lambda: write_scanpaths(scanpaths, f"{k}.csv"))
    yield "`read_scanpaths`, 300 trials", seconds(lambda: read_scanpaths(f"{k}.csv"))
    yield "`ideal-observer`, 20 mazes", seconds(lambda: rollout(observer, mazes[: 20 * k], FOVEAS["paper"]))
    lines = {
        "`--help`": "--help",
        "`benchmark` of `sim`, 200 mazes": f"benchmark --agents sim --runs 2 --mazes mazes{k}.json",
        "`benchmark` of `sim`, 300 trials of people": f"benchmark --agents sim --runs 2 --humans {k}.csv",
        "`import`, a minute of ASC": f"import {k}.asc --out imported{k}.csv",
        "`stimuli`, 20 images": f"stimuli --screen-px 1920 1080 --width-cm 53 --distance-cm 60 --count {20 * k}",
        "`watch`, a GIF of 2 mazes": f"watch path-follower --count {2 * k} --out {k}.gif",
        "`scenewalk score`, 300 trials": f"scenewalk score {k}.csv --extent 39 39",
        "`sweep --dry-run`, 24 runs": f"sweep {k}.toml --dry-run",
    }
    for name, line in lines.items():
        yield name, command(line)


def rows():
    yield "", "Usual", "Ten times"
    for (name, usual), (_, large) in zip(timings(1), timings(10), strict=True):
        yield name, f"{usual:.2f}", "" if name == "`--help`" else f"{large:.2f}"
