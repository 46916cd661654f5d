"""After `maze-gaze sweep benchmarks/studies/NAME.toml`, run this with one or more such names.

It scores the runs against people. It prints each condition's mean over seeds, and their differences, with intervals
over mazes and subjects.
"""

import itertools
import sys
from pathlib import Path

import numpy as np
from more_itertools import map_reduce

from maze_gaze_env.datasets import load_humans
from maze_gaze_train import benchmark
from maze_gaze_train.scoring.bootstrap import Estimate
from maze_gaze_train.sweeps.plan import read_plan

MEASURES = ["success", "gain", "judge", "energy_distance", "nearest_neighbor", "area", "saccades_per_turn", "amplitude"]


def condition_of(run):
    return " ".join(f"{key}={value}" for key, value in run.point.items() if key != "seed")


def measured(runs):
    """Each condition is scored on the task that it was trained for. All share their resamples."""
    results = benchmark([str(run.folder) for run in runs], humans=humans, references=False)
    rows = [results.results.agents[str(run.folder)] for run in runs]
    return [row.scores | row.signatures for row in rows]


def in_words(estimate):
    return "{mean:.2f} ({low:.2f} to {high:.2f})".format(**vars(estimate.interval))


humans = load_humans("li2022")
plans = [read_plan(Path(__file__).with_name(f"{study}.toml"), Path("runs", study)) for study in sys.argv[1:]]
conditions = map_reduce((run for plan in plans for run in plan.runs), condition_of, reducefunc=measured)
for measure in MEASURES:
    means = {}
    for name, seeds in conditions.items():
        means[name] = Estimate(np.mean([seed[measure].values for seed in seeds], axis=0))
        print(f"{measure}: {name} {in_words(means[name])}, seeds", *(f"{seed[measure].mean:.2f}" for seed in seeds))
    for a, b in itertools.combinations(means, 2):
        print(f"{measure}: {b} − {a} {in_words(means[b] - means[a])}")
