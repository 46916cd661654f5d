"""`maze-gaze watch`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from maze_gaze_env import Fovea, MazeSet
from maze_gaze_train.commands import blaming, chosen_mazes, parse


def run(
    name: str,
    /,
    fovea: Literal["paper", "released", "none"] | None = None,
    out: Path | None = None,
    mazes: str | None = None,
    count: int | None = None,
    fps: float = 3,
    seed: int = 0,
) -> None:
    """See an agent at work, in a window or in a video.

    Args:
        name: A bundled name, a run folder, or my_module:make_agent.
        fovea: By default, the one that the agent was trained for.
        out: A .gif or .mp4 to write. No display is needed then.
        mazes: li2022 for the real stimuli, benchmark, or a maze file. By default, generated from the seed.
        count: How many mazes. By default, up to 5.
        fps: Saccades a second.
        seed: For the mazes and the noise.
    """
    from maze_gaze_agents.registry import load_agent, load_for_any_fovea, suits
    from maze_gaze_env.checks import check_number
    from maze_gaze_env.fovea import as_fovea
    from maze_gaze_env.video import write_video

    check_number("fps", fps, 0.1, 100)
    with blaming(name):
        agent = load_for_any_fovea(name, fovea) if fovea else load_agent(name)
        eye = as_fovea(fovea or getattr(agent, "fovea", None) or "paper")
        if not suits(agent, eye):
            print(f"{name} was trained for the {as_fovea(agent.fovea)} fovea, and looks through {eye} as you asked.")
        pictures = frames_of(agent, chosen_mazes(mazes, count, seed)[: count or 5], eye, seed)
        if out:
            write_video(pictures, out, fps)
            print(f"Wrote {out}")
        else:
            _show(pictures, fps)


def _show(pictures: Iterator[np.ndarray], fps: float) -> None:
    from maze_gaze_env.display import window

    try:
        all(window.show(frame, fps) for frame in pictures)
    except window.NoDisplay as error:
        raise OSError(f"{error}: write a video instead, with --out watch.gif") from None
    finally:
        window.close()


def frames_of(agent: Any, mazes: MazeSet, fovea: Fovea, seed: int) -> Iterator[np.ndarray]:
    """Steps + 1 frames for each maze."""
    from maze_gaze_env.display.frames import render
    from maze_gaze_train.rollout import steps

    for i in range(len(mazes)):
        for step in steps(agent, mazes[i : i + 1], fovea, [seed, i]):
            maps = agent.maps() if hasattr(agent, "maps") else {}
            yield render(step.env.dynamics, [0], maps)[0]
        yield render(step.env.dynamics, [0], maps)[0]


def main(argv: list[str]) -> None:
    parse("watch", run, argv)
