"""The mazes and trials on which all the agents can be compared: none that any of them was fitted on."""

from collections.abc import Iterable, Sequence

from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_env import Maze, MazeSet
from maze_gaze_env.datasets import Humans, is_test_maze
from maze_gaze_env.support.errors import UserError

MAX_SUBJECTS = 300


def task_mazes(mazes: Sequence[Maze], test_only: bool) -> MazeSet:
    """For a benchmark without people."""
    chosen = MazeSet.of(mazes)
    if not test_only:
        return chosen
    test_mazes = [maze for maze in chosen if is_test_maze(maze)]
    if not test_mazes:
        raise UserError("none of the mazes is a test maze")
    return MazeSet.of(test_mazes)


def held_out_trials(
    everyone: Humans, agents: Iterable[Adapter], mazes: Sequence[Maze] | None, test_only: bool
) -> Humans:
    if len(everyone.subjects) > MAX_SUBJECTS:
        raise UserError(f"the data have {len(everyone.subjects)} subjects, and the limit is {MAX_SUBJECTS}")
    wanted = set(everyone.mazes if mazes is None else mazes)
    seen = wanted.intersection(everyone.mazes)
    if not seen:
        raise UserError("people saw none of the mazes given: leave them out to score on those that people saw")

    fitted_on = {digest for agent in agents for digest in agent.fitted_on}
    held_out = {maze for maze in seen if maze.digest not in fitted_on}
    if test_only or any(maze.digest in fitted_on for maze in wanted):
        held_out = {maze for maze in held_out if is_test_maze(maze)}
    if not held_out:
        raise UserError("no maze is left to score on: people saw no test maze that the agents were not fitted on")
    return everyone.where(lambda maze_trial: maze_trial.maze in held_out)
