"""What each part of `simulation` is worth, each subject's own fit, and how it does on subjects that it never saw."""

import sys

import polars as pl
import torch

from maze_gaze_agents.people.simulation import Simulation
from maze_gaze_env.datasets import load_humans
from maze_gaze_env.task.field import PIXELS_PER_CELL
from maze_gaze_train import benchmark, fit

# The values that switch each part off.
PARTS = {
    "the cost of a turn": {"turn_cost": 0},
    "real time": {"real_time": 0},
    "momentum": {"momentum": 0},
    "a late, slow start": {"late_start": 0, "slow_start": 1},
    "slips and strays": {"slip": 0, "stray": 0},
    "cutting corners": {"smoothing": 0.1},
    "undershoot": {"undershoot": 0},
    "the last miss": {"error_kept": 0, "miss_noise": 0},
}
humans = load_humans("li2022")


def without(fixed):
    return type("Without", (Simulation,), {name: torch.tensor(float(value)) for name, value in fixed.items()})


def print_differences(agents, people=humans):
    results = benchmark({"whole": "simulation", **agents}, humans=people, fovea="released", runs=2, references=False)
    for name in agents:
        rows = results.results.agents
        found = (rows["whole"].scores["bits"] - rows[name].scores["bits"]).interval
        print(f"{name}: {rows[name].scores['bits'].mean:.2f} bits")
        print(f"whole − {name}: {found.mean:.3f} ({found.low:.3f} to {found.high:.3f}) bits", flush=True)


def parts():
    print_differences(
        {name: fit(without(fixed), humans, fovea="released", folds=0).agent for name, fixed in PARTS.items()}
    )


def subjects():
    fitted = fit("simulation", humans, fovea="released", per_subject=True, folds=0)
    print_differences({"one for each subject": fitted.agent})
    degrees_a_cell = PIXELS_PER_CELL / humans.maze_px_per_degree
    for name, scale in {"speed": degrees_a_cell, "turn_cost": 1}.items():
        rows = fitted.estimates.filter(parameter=name).select("subject", pl.col("estimate", "error") * scale)
        print(name, *(f"{subject}: {value:.1f} ± {error:.1f}" for subject, value, error in rows.iter_rows()), sep="\n")


def strangers():
    for fold in (0, 1):
        unseen = humans.subjects[fold::2]
        fitted = fit("simulation", humans, fovea="released", leave_out=unseen, folds=0)
        fitted.save(f"runs/simulation-study/fold{fold}")
        own = humans.where(lambda maze_trial, unseen=unseen: maze_trial.trial.subject in unseen)
        print_differences({"fitted to the other five": fitted.agent}, own)


for study in sys.argv[1:] or ["parts", "subjects", "strangers"]:
    {"parts": parts, "subjects": subjects, "strangers": strangers}[study]()
