"""A look at an agent in training, through the real environment."""

from typing import Any

from maze_gaze_env import generate_mazes
from maze_gaze_train.board import Board
from maze_gaze_train.recipes import Recipe
from maze_gaze_train.report.figures import scanpath_figure
from maze_gaze_train.rollout import rollout

_MAZES_DRAWN = 4


def probe(agent: Any, recipe: Recipe, iteration: int, board: Board) -> dict[str, float]:
    """Scores on fresh mazes. They go on the board too, with a few scanpaths."""
    mazes = generate_mazes(recipe.probe, seed=2**40, size=recipe.size)
    episodes = rollout(agent, mazes, recipe.eye)
    scores = {name: float(values.mean()) for name, values in episodes.task_scores().items()}
    board.add_scalars({f"probe/{name}": value for name, value in scores.items()}, iteration)
    figure = scanpath_figure(list(mazes[:_MAZES_DRAWN]), {recipe.name: list(episodes.gaze[:_MAZES_DRAWN])})
    board.add_figure("scanpaths", figure, iteration)
    return scores
