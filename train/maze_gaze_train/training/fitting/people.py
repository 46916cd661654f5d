"""The people that a fit learns from."""

from collections.abc import Sequence
from typing import Any

from maze_gaze_env.datasets import Humans, load_humans
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice
from maze_gaze_train.training.fitting.settings import Fit


def people_for(recipe: Fit) -> Humans:
    people = load_humans(recipe.humans)
    size = people.mazes[0].size
    if recipe.size not in (size, Fit.size):
        raise UserError(f"size is {recipe.size}, but these people saw mazes of {size} cells a side: leave it out")
    return without_subjects(people, recipe.leave_out).for_fitting()


def without_subjects(people: Humans, subjects: Sequence[str]) -> Humans:
    for subject in subjects:
        check_choice("subject", subject, people.subjects)
    return people.where(lambda maze_trial: maze_trial.trial.subject not in subjects)


def for_the_card(people: Humans) -> dict[str, Any]:
    """The fields that say whom an agent was fitted to, and on which mazes."""
    return {
        "humans": people.about | {"subjects": people.subjects},
        "fitted_on": sorted(maze.digest for maze in people.mazes),
    }


def trial_digests(people: Humans) -> dict[str, list[str]]:
    """Enough to know each subject again, in data from which some trials have been dropped."""
    return people.digests_by_subject(most=10)
