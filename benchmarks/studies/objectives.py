"""After `maze-gaze sweep benchmarks/studies/objectives.toml`: each objective's mean over seeds, and their
paired differences, with intervals over mazes and subjects."""

import itertools
from pathlib import Path

import numpy as np

from maze_gaze_train import benchmark
from maze_gaze_train.scoring.bootstrap import Estimate
from maze_gaze_train.sweeps.plan import read_plan

runs = read_plan(Path(__file__).with_suffix(".toml"), Path("runs/objectives")).runs
results = benchmark([str(run.folder) for run in runs], humans="li2022", references=False, progress=True)
for score in ("nearest_neighbor", "area", "energy_distance", "bits", "reached"):
    means = {}
    for name in ("sim", "hybrid", "exit"):
        seeds = [results.results.agents[str(run.folder)].scores[score] for run in runs if run.recipe.name == name]
        means[name] = Estimate(np.mean([seed.values for seed in seeds], axis=0))
        print(f"{score}: {name} {means[name].mean:.2f}, seeds", *(f"{seed.mean:.2f}" for seed in seeds))
    for a, b in itertools.combinations(means, 2):
        print(
            f"{score}: {b} − {a}", "{mean:.2f} ({low:.2f} to {high:.2f})".format(**vars((means[b] - means[a]).interval))
        )
