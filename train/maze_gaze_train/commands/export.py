"""`maze-gaze export`"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_integer
from maze_gaze_train.commands.shared import OwnClass, agent_and_task, parse
from maze_gaze_train.support.environment import environment

_EPISODES = 1000
_MOST_EPISODES = 1_000_000


def run(
    humans: str | None = None,
    agent: str | None = None,
    network: OwnClass = None,
    env: str | None = None,
    fovea: Literal["paper", "released", "none"] | None = None,
    reward: Literal["delayed", "dense", "sparse", "progress"] | None = None,
    episodes: int | None = None,
    name: str | None = None,
    out: Path | None = None,
    seed: int = 0,
) -> None:
    """Write people's trials, or an agent's episodes, as a Minari data set.

    Args:
        humans: li2022, a scanpath file, or a folder of them.
        agent: In place of people: a bundled name, a run folder, or my_module:make_agent.
        network: As my_module:MyClass, the network or the model of a run of your own.
        env: For an agent, a level such as MazeGaze-Narrow-v0. By default, the task that it was trained for.
        fovea: By default the agent's own, or for people paper.
        reward: By default sparse, which pays for success, or for people dense, since their episodes end early.
        episodes: Of an agent. By default 1,000.
        name: The data set's id. By default maze-gaze/, the people's or the agent's name, and -v0.
        out: The folder of data sets. By default Minari's: MINARI_DATASETS_PATH, or ~/.minari/datasets.
        seed: For the mazes, the noise and the agent.
    """
    from maze_gaze_env.datasets import load_humans
    from maze_gaze_env.task.settings import Settings
    from maze_gaze_train.offline.episodes import of_an_agent, of_people
    from maze_gaze_train.offline.minari_files import ROOT_VARIABLE, write_dataset

    check_integer("seed", seed, 0, 2**30)
    if agent is not None and humans is None:
        source = agent
        episodes = _EPISODES if episodes is None else episodes
        check_integer("episodes", episodes, 1, _MOST_EPISODES)
        adapter, task = agent_and_task(agent, network, env, fovea)
        task = replace(task, reward="sparse" if reward is None else reward)
        batches = of_an_agent(adapter, task, episodes, seed)
        description = f"Episodes of the agent {agent}."
    elif humans is not None and agent is None:
        if (network, env, episodes) != (None, None, None):
            raise UserError("--network, --env and --episodes are for an agent: leave them out")
        source = humans
        people = load_humans(humans).where(lambda maze_trial: len(maze_trial.trial.xy) > 1)
        if not people:
            raise UserError(f"{humans} has no trial with a saccade")
        episodes = len(people)
        longest = max(len(maze_trial.trial.xy) - 1 for maze_trial in people.maze_trials)
        task = Settings.parse(
            "paper" if fovea is None else fovea,
            reward="dense" if reward is None else reward,
            size=people.mazes[0].size,
            max_saccades=longest,
        )
        batches = of_people(people.maze_trials, task, seed)
        description = f"People's fixations from {humans}, seen through a simulated fovea."
        if people.about["credit"] is not None:
            description += f" {people.about['credit']}"
    else:
        raise UserError("give either --humans or --agent")

    if name is None:
        name = f"maze-gaze/{re.sub(r'[^A-Za-z0-9_]+', '-', Path(source).resolve().stem)}-v0"
    with environment({} if out is None else {ROOT_VARIABLE: str(out)}):
        folder = write_dataset(name, batches, task, description)
    print(f"Wrote {episodes:,} episodes to {folder}")
    where = "" if out is None else f", with {ROOT_VARIABLE}={out}"
    print(f'Next: minari.load_dataset("{name}"){where}')


def main(argv: list[str]) -> None:
    parse("export", run, argv)
