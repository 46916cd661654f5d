"""Train `ppo` and `tracer` on each level, under `runs/levels`, and print the table of docs/levels.md."""

from maze_gaze_env.levels import LEVELS
from maze_gaze_train import benchmark, recipe_for, train

SEEDS = (1, 2, 3)
PPO_ITERATIONS = 355  # just under 2,000,000 steps of MazeGaze-v0
CONTROLS = ["blind-guess", "fixed-scan", "ideal-observer"]


def trained(agent, level, seed, **budget):
    recipe = recipe_for(agent, env=level, seed=seed, threads=1, probe=0, **budget)
    return str(train(recipe, f"runs/levels/{level}/{agent}-{seed}", quiet=True))


for level in LEVELS:
    ppos = [trained("ppo", level, seed, iterations=PPO_ITERATIONS) for seed in SEEDS]
    tracer = trained("tracer", level, seed=1)
    results = benchmark([*CONTROLS, *ppos, tracer], env=level)
    for name, scores in (results["agents"] | results["references"]).items():
        print("{} {}: {mean:.2f} ({low:.2f} to {high:.2f})".format(level, name, **scores["success"]), flush=True)
