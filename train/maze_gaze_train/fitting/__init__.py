"""Fitting agents to people."""

from typing import Any

import numpy as np

from maze_gaze_env.checks import check_choice
from maze_gaze_env.datasets import Humans, load_humans
from maze_gaze_train.recipes import Fit


def people_for(recipe: Fit) -> tuple[Humans, dict[str, Any]]:
    """The trials to fit to, and what the agent's card says of them."""
    humans = load_humans(recipe.humans)
    size = humans.mazes[0].size
    if recipe.size not in (size, Fit.size):
        raise ValueError(f"size is {recipe.size}, but these people saw mazes of {size} cells a side: leave it out")
    for subject in recipe.leave_out:
        check_choice("subject", subject, humans.subjects)
    humans = humans.where(lambda showing: showing.trial.subject not in recipe.leave_out).for_fitting()
    fitted_on = sorted(maze.digest for maze in humans.mazes)
    return humans, {"humans": humans.about | {"subjects": humans.subjects}, "fitted_on": fitted_on}


def log_duration(humans: Humans) -> tuple[float, float] | None:
    """The mean and standard deviation of the log of a fixation's seconds, if any are known."""
    seconds = np.concatenate([showing.trial.duration_s for showing in humans.showings])
    logs = np.log(seconds[seconds > 0])
    return (float(logs.mean()), max(float(logs.std()), 0.05)) if len(logs) else None
