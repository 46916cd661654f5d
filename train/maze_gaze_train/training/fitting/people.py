"""The people that a fit learns from."""

from typing import Any

import numpy as np

from maze_gaze_env.datasets import Humans, load_humans
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice
from maze_gaze_train.training.fitting.settings import Fit

_LEAST_SPREAD = 0.05  # of log durations


def people_for(recipe: Fit) -> Humans:
    people = load_humans(recipe.humans)
    size = people.mazes[0].size
    if recipe.size not in (size, Fit.size):
        raise UserError(f"size is {recipe.size}, but these people saw mazes of {size} cells a side: leave it out")
    for subject in recipe.leave_out:
        check_choice("subject", subject, people.subjects)
    return people.where(lambda maze_trial: maze_trial.trial.subject not in recipe.leave_out).for_fitting()


def for_the_card(people: Humans) -> dict[str, Any]:
    """The fields that say whom an agent was fitted to, and on which mazes."""
    return {
        "humans": people.about | {"subjects": people.subjects},
        "fitted_on": sorted(maze.digest for maze in people.mazes),
    }


def log_duration(people: Humans) -> tuple[float, float] | None:
    """The mean and standard deviation of the log of a fixation's seconds, if any are known."""
    seconds = np.concatenate([maze_trial.trial.duration_s for maze_trial in people.maze_trials])
    logs = np.log(seconds[seconds > 0])
    if len(logs) == 0:
        return None
    return float(logs.mean()), max(float(logs.std()), _LEAST_SPREAD)
