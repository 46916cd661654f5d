"""Does `humanlike` hold for subjects it never saw? And which frozen backbone predicts people best?"""

import sys

import rich

from maze_gaze_env.datasets import load_humans
from maze_gaze_train import benchmark, recipe_for, train

humans = load_humans("li2022")


def fitted(folder, **settings):
    return str(
        train(recipe_for("humanlike", fovea="released", iterations=1500, **settings), f"runs/humanlike-study/{folder}")
    )


def unseen_subjects():
    for fold in (0, 1):
        unseen = humans.subjects[fold::2]
        own = humans.where(lambda maze_trial, unseen=unseen: maze_trial.trial.subject in unseen)
        agents = {"fitted to the other five": fitted(f"fold{fold}", leave_out=unseen), "fitted to all": "humanlike"}
        rich.print(benchmark(agents, humans=own, fovea="released", references=False).table())


def backbones():
    agents = {name: fitted(name, backbone=name) for name in ("sim", "exit", "untrained")}
    results = benchmark(agents, humans=humans, references=False)
    rich.print(results.table())
    for row in results["differences"]:
        if row["score"] in ("bits", "energy_distance"):
            print("{score}: {a} − {b} {mean:.2f} ({low:.2f} to {high:.2f})".format(**row))


for study in sys.argv[1:] or ["subjects", "backbones"]:
    {"subjects": unseen_subjects, "backbones": backbones}[study]()
