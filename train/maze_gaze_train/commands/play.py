"""`maze-gaze play`"""

from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from maze_gaze_train.commands import chosen_mazes, parse


def run(
    free: bool = False,
    fovea: Literal["paper", "released", "none"] = "released",
    agent: str | None = None,
    subject: str | None = None,
    mazes: str | None = None,
    count: int | None = None,
    repeats: int = 1,
    break_every: int = 50,
    feedback: bool = True,
    seed: int | None = None,
    out: Path = Path("sessions"),
) -> None:
    """Solve mazes with the mouse as your gaze. With --subject it is an experiment, and every trial is saved.

    Args:
        free: The gaze follows the pointer. By default a click is a saccade, by the agents' rules.
        fovea: paper is much harder.
        agent: Whose scanpath is shown beside yours. By default sim, or path-follower without the agents extra.
        subject: An id. The same command resumes that subject's block.
        mazes: li2022 for the real stimuli, benchmark, or a maze file. By default, generated from the seed.
        count: How many mazes. By default 20, or all of --mazes.
        repeats: Showings of each maze.
        break_every: Trials between breaks. 0 for none.
        feedback: Show the solution after each maze.
        seed: For the mazes, their order and the noise. By default 0 with a subject, and fresh without.
        out: The folder of subjects' files, which `benchmark --humans` takes.
    """
    import secrets

    from maze_gaze_agents import load_agent
    from maze_gaze_env.display import window
    from maze_gaze_env.fovea import as_fovea
    from maze_gaze_env.mazes.order import trial_order
    from maze_gaze_env.play import Block, Game, Rival
    from maze_gaze_train.console import console
    from maze_gaze_train.rollout import rollout

    seed = seed if seed is not None else 0 if subject else secrets.randbits(32)
    order, eye = trial_order(chosen_mazes(mazes, count, seed), repeats, seed), as_fovea(fovea)
    block = Block(order, subject, out, {"fovea": fovea, "free": free, "feedback": feedback, "seed": seed})
    if not block.finished:
        window.open_window()  # fails at once where there is no display
        name = agent or ("sim" if find_spec("torch") and order[0].size == 20 and feedback else "path-follower")
        looker = load_agent(name, eye)
        rival = Rival(name, lambda maze: rollout(looker, [maze], eye).gaze[0])
        rival.scanpath(order[0])  # any compiling or failing is done before the clock runs
        Game(block, eye, free, rival, feedback, break_every, seed).run()
    if block.path and block.done:
        console.print(f"{len(block.done)} of {len(order)} trials are saved in {block.path}.")
        scoring = f"Next: maze-gaze benchmark --humans {out} --fovea {fovea}"
        console.print(scoring if block.finished else "The same command resumes.")


def main(argv: list[str]) -> None:
    parse("play", run, argv)
