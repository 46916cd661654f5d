"""`maze-gaze watch`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_env import MazeSet
from maze_gaze_env.support.validation import check_number
from maze_gaze_env.task.settings import Settings
from maze_gaze_train.commands.shared import OwnClass, agent_and_task, chosen_mazes, parse

_MAZES = 5  # unless a count is given


def run(
    name: str,
    /,
    network: OwnClass = None,
    env: str | None = None,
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
        network: As my_module:MyClass, the network or the model of a run of your own.
        env: A level, such as MazeGaze-Branching-v0. By default, the task that the agent was trained for.
        fovea: By default, the one that the agent was trained for.
        out: A .gif or .mp4 to write. No display is needed then.
        mazes: li2022 for the real stimuli, benchmark, a maze file, or drawings. By default, generated from the seed.
        count: How many mazes. By default, up to 5.
        fps: Saccades a second.
        seed: For the mazes and the noise.
    """
    check_number("fps", fps, 0.1, 100)
    agent, task = agent_and_task(name, network, env, fovea)
    chosen = chosen_mazes(mazes, count, seed, task)
    if count is None:
        chosen = chosen[:_MAZES]
    frames = frames_of(agent, chosen, task, seed)
    if out is None:
        _show(frames, fps)
        return
    from maze_gaze_env.display.video import write_video

    write_video(frames, out, fps)
    print(f"Wrote {out}")


def _show(pictures: Iterator[np.ndarray], fps: float) -> None:
    from maze_gaze_env.display import window

    try:
        for frame in pictures:
            is_open = window.show(frame, fps)
            if not is_open:
                break
    except window.NoDisplay as error:
        raise OSError(f"{error}: write a video instead, with --out watch.gif") from None
    finally:
        window.close()


def frames_of(agent: Adapter, mazes: MazeSet, task: Settings, seed: int) -> Iterator[np.ndarray]:
    """Steps + 1 frames for each maze."""
    from maze_gaze_env.display.frames import render
    from maze_gaze_train.rollout import Motion, steps

    motion = Motion.of(vars(task))
    for i in range(len(mazes)):
        for step in steps(agent, mazes[i : i + 1], task.fovea, [seed, i], task.max_saccades, motion=motion):
            maps = agent.maps()
            yield render(step.env.dynamics, [0], maps)[0]
        yield render(step.env.dynamics, [0], maps)[0]


def main(argv: list[str]) -> None:
    parse("watch", run, argv)
