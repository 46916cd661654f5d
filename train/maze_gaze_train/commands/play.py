"""`maze-gaze play`"""

import secrets
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from maze_gaze_env import Fovea, Maze
from maze_gaze_env.levels import LEVELS
from maze_gaze_env.mazes.lattice import PAPER_SIZE
from maze_gaze_env.support.errors import AlreadyExists, UserError
from maze_gaze_env.support.files import claim
from maze_gaze_env.support.validation import check_integer
from maze_gaze_train.commands.shared import chosen_mazes, parse

if TYPE_CHECKING:
    from maze_gaze_env.play import Block, Rival


def run(
    free: bool = False,
    env: str = "MazeGaze-v0",
    fovea: Literal["paper", "released", "none"] | None = None,
    agent: str | None = None,
    subject: str | None = None,
    mazes: str | None = None,
    count: int | None = None,
    repeats: int = 1,
    same_order: bool = False,
    break_every: int = 50,
    feedback: bool = True,
    seed: int | None = None,
    out: Path | None = None,
) -> None:
    """Solve mazes with the mouse as your gaze. With --subject it is an experiment, and every trial is saved.

    Args:
        free: The gaze follows the pointer. By default a click is a saccade, by the agents' rules.
        env: A level, such as MazeGaze-Branching-v0.
        fovea: By default released, or the level's own. paper is much harder.
        agent: Whose scanpath is shown beside yours. By default sim where it can play, or else path-follower.
        subject: An id. The same command resumes that subject's block.
        mazes: li2022 for the real stimuli, benchmark, a maze file, or drawings. By default, generated from the seed.
        count: How many mazes. By default 20, or all of --mazes.
        repeats: Showings of each maze.
        same_order: For all subjects. By default each has her own.
        break_every: Trials between breaks. 0 for none.
        feedback: Show the solution after each maze.
        seed: For the mazes, their order and the noise. By default 0 with a subject, and fresh without.
        out: The folder of subjects' files, which `benchmark --humans` takes. By default, sessions.
    """
    from maze_gaze_env.mazes.order import trial_order
    from maze_gaze_env.play import Block, Game
    from maze_gaze_env.play.block import SESSIONS, subject_file
    from maze_gaze_env.task.fovea import as_fovea
    from maze_gaze_env.task.settings import Settings, fovea_at

    check_integer("--break-every", break_every, 0)
    if out is not None and subject is None:
        raise UserError("nothing is saved without --subject: give one, or leave out --out")
    if agent is not None and not feedback:
        raise UserError("--no-feedback hides the agent's scanpath: leave out one of them")
    if seed is None:
        seed = secrets.randbits(32) if subject is None else 0
    if out is None:
        out = SESSIONS

    task = Settings.of_level(env)
    asked = fovea_at(env, fovea)
    shown_through = as_fovea("released" if asked is None else asked)
    chosen = chosen_mazes(mazes, count, seed, task)
    orders = [trial_order(chosen, repeats, seed)]
    if subject is not None and not same_order:
        orders.insert(0, trial_order(chosen, repeats, seed, subject))
    conditions = {"fovea": shown_through.to_json(), "free": free, "feedback": feedback, "seed": seed}
    if LEVELS[env]:
        conditions["env"] = env

    with ExitStack() as claims:
        if subject is not None:
            claims.enter_context(claim(subject_file(subject, out)))
        try:
            block = Block(orders[0], subject, out, conditions)
        except AlreadyExists:  # a block that began in the shared order goes on in it
            block = Block(orders[-1], subject, out, conditions)
        if not block.finished:
            rival = _rival(agent, shown_through, block.maze, task.max_saccades) if feedback else None
            Game(block, shown_through, free, rival, feedback, break_every, seed, task.max_saccades).run()
    _say_what_is_saved(block, f"--env {env}" if LEVELS[env] else f"--fovea {shown_through}")


def _say_what_is_saved(block: Block, flag: str) -> None:
    if block.file is None or not block.done:
        return
    print(f"{len(block.done)} of {len(block.order)} trials are saved in {block.file.path}.")
    if block.finished:
        print(f"Next: maze-gaze benchmark --humans {block.file.path.parent} {flag}")
    else:
        print("The same command resumes.")


def _rival(name: str | None, fovea: Fovea, first_maze: Maze, saccades: int | None) -> Rival:
    from maze_gaze_agents.registry import load_agent
    from maze_gaze_env.display import window
    from maze_gaze_env.play import Rival
    from maze_gaze_train.rollout import rollout

    window.open_window()  # fails at once where there is no display
    if name is None:
        name = _default_rival(fovea, first_maze.size)
    agent = load_agent(name, fovea)

    def scanpath(maze: Maze) -> np.ndarray:
        return rollout(agent, [maze], fovea, saccades=saccades).gaze[0]

    scanpath(first_maze)  # any compiling or failing is done before the clock runs
    return Rival(name, scanpath)


def _default_rival(fovea: Fovea, size: int) -> str:
    from maze_gaze_agents.registry import Bundled, foveas_of, load_agent

    if size != PAPER_SIZE or fovea not in foveas_of(Bundled("sim")):
        return Bundled("path-follower")
    try:
        load_agent(Bundled("sim"), fovea)
    except ModuleNotFoundError:  # it needs the agents extra. Having torch is not enough
        return Bundled("path-follower")
    return Bundled("sim")


def main(argv: list[str]) -> None:
    parse("play", run, argv)
