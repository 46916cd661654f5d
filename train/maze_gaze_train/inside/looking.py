"""Run a gaze network, freely or along people's fixations, and keep what it computed."""

import os
from collections.abc import Sequence

import numpy as np

from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_agents.networks import NetworkAgent
from maze_gaze_agents.registry import load_agent
from maze_gaze_env import Maze, MazeSet, Scanpaths
from maze_gaze_env.datasets import Humans, load_humans
from maze_gaze_env.mazes import MazeGenerator
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike
from maze_gaze_env.support.validation import check_integer
from maze_gaze_train.inside.activity import Activity
from maze_gaze_train.inside.recorder import Recorder
from maze_gaze_train.rollout import Motion, free_runs, replay
from maze_gaze_train.scoring.task import budget_of


def look_inside(
    agent: NetworkAgent | PathLike,
    mazes: Sequence[Maze] | None = None,
    *,
    humans: Scanpaths | Humans | PathLike | None = None,
    seed: int = 0,
) -> Activity:
    """Run a gaze network, from `load_agent` or by name, on the task that it was trained for.

    Without `humans` it looks freely, once at each of `mazes`, by default the benchmark's. With them it follows
    each trial's fixations, on `mazes` or on all that they saw.
    """
    check_integer("seed", seed, 0)
    if isinstance(agent, str | os.PathLike):
        agent = load_agent(agent)
    if not isinstance(agent, NetworkAgent):
        raise UserError(f"look_inside is for gaze networks, as load_agent gives them, not a {type(agent).__name__}")
    if humans is not None:
        return _in_replays(agent, load_humans(humans), mazes, seed)
    if mazes is None:
        mazes = MazeGenerator.of(agent.task).held_out()
    return _in_free_runs(agent, MazeSet.of(mazes), seed)


def _in_free_runs(agent: NetworkAgent, mazes: MazeSet, seed: int) -> Activity:
    saccades = budget_of(Adapter(agent), mazes.size)
    recorder = Recorder(agent, mazes, rows=len(mazes) * saccades)
    by_episode: list[np.ndarray] = []
    for batch in free_runs(agent, mazes, agent.network.fovea.fovea, seed, saccades, Motion.of(agent.task)):
        by_episode += list(np.stack([recorder.read(step) for step in batch], axis=1))
    return recorder.activity(by_episode, trials=None)


def _in_replays(agent: NetworkAgent, people: Humans, mazes: Sequence[Maze] | None, seed: int) -> Activity:
    wanted = set(people.mazes if mazes is None else mazes)
    shown = [each for each in people.maze_trials if each.maze in wanted and len(each.trial.xy) > 1]
    if not shown:
        raise UserError("people made no saccade on any of the mazes given")
    trials = [each.trial for each in shown]
    recorder = Recorder(agent, MazeSet.of(each.maze for each in shown), sum(len(trial.xy) - 1 for trial in trials))
    fovea = agent.network.fovea.fovea
    by_episode = replay(agent, shown, fovea, lambda step, _: recorder.read(step), seed, Motion.of(agent.task))
    return recorder.activity(by_episode, trials)
