"""Does `humanlike` hold for subjects it never saw? What does adapting to them add? Which frozen backbone is best?

The first needs the fits that `simulation.py strangers` saves.
"""

import sys

import rich

from maze_gaze_env.datasets import load_humans
from maze_gaze_train import benchmark, recipe_for, train

humans = load_humans("li2022")


def fitted(folder, **settings):
    return str(train(recipe_for("humanlike", fovea="released", **settings), f"runs/humanlike-study/{folder}"))


def print_differences(agents, people):
    results = benchmark(agents, humans=people, fovea="released", runs=2, references=False)
    rich.print(results.table())
    for row in results["differences"]:
        if row["score"] == "bits":
            print("{a} − {b}: {mean:.2f} ({low:.2f} to {high:.2f}) bits".format(**row))


def unseen_subjects():
    for fold in (0, 1):
        unseen = humans.subjects[fold::2]
        own = humans.where(lambda maze_trial, unseen=unseen: maze_trial.trial.subject in unseen)
        run = fitted(f"fold{fold}", leave_out=unseen, backbone=f"runs/simulation-study/fold{fold}", iterations=2500)
        print_differences({"fitted to the other five": run, "fitted to all": "humanlike"}, own)


def adapted():
    run = fitted("adapted", adapt="humanlike", iterations=1000, learning_rate=0.01)
    print_differences({"adapted": run, "as bundled": "humanlike"}, humans)


def backbones():
    names = ("sim", "exit", "untrained")
    print_differences({name: fitted(name, backbone=name, iterations=1500) for name in names}, humans)


for study in sys.argv[1:] or ["subjects", "adapted", "backbones"]:
    {"subjects": unseen_subjects, "adapted": adapted, "backbones": backbones}[study]()
