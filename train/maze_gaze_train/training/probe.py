"""A look at an agent in training, through the real environment."""

import numpy as np

from maze_gaze_agents.interface import AgentLike
from maze_gaze_env.display.figures import scanpath_figure
from maze_gaze_train.rollout import Motion, rollout
from maze_gaze_train.scoring.scorer import task_values
from maze_gaze_train.training.board import Board
from maze_gaze_train.training.recipe import Recipe

_SEED = 2**40  # beyond any run's
_MAZES_DRAWN = 4


def probe(agent: AgentLike, recipe: Recipe, iteration: int, board: Board) -> dict[str, float]:
    """Scores on fresh mazes, or on those that it is trained on if they are given. They go on the board too."""
    task = recipe.task()
    mazes = task.source.sample(recipe.probe, np.random.default_rng(_SEED))
    episodes = rollout(agent, mazes, task.fovea, saccades=task.saccades, motion=Motion.of(vars(task)))
    scores = {name: float(values.mean()) for name, values in task_values(episodes, mazes).items()}
    board.add_scalars({f"probe/{name}": value for name, value in scores.items()}, iteration)
    figure = scanpath_figure(mazes[:_MAZES_DRAWN], {recipe.name: list(episodes.gaze[:_MAZES_DRAWN])})
    board.add_figure("scanpaths", figure, iteration)
    return scores
