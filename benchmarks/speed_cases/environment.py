"""The environment

Random actions, resets included, on one core, best of five. The step that next-step autoreset wastes is timed but
not counted. The peer is `MiniGrid-DoorKey-8x8-v0` with symbolic observations, its fastest form.
"""

import gymnasium as gym
import minigrid  # noqa: F401

from maze_gaze_env import generate_mazes
from speed_cases import best_of, in_fresh_process


def single(name, steps, **settings):
    env = gym.make(name, **settings)
    env.reset(seed=0)
    actions = [env.action_space.sample() for _ in range(steps)]

    def run():
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return run, steps


def batch(n, episodes, **settings):
    envs = gym.make_vec("MazeGaze-v0", n, **settings)
    envs.reset(seed=0)
    actions = [envs.action_space.sample() for _ in range(12)] * episodes
    return lambda: all(map(envs.step, actions)), 11 * episodes * n


def rows():
    cases = {
        "MiniGrid, `gym.make`": single("MiniGrid-DoorKey-8x8-v0", 3200),
        "`gym.make`": single("MazeGaze-v0", 5500),
        "`gym.make_vec`, 1": batch(1, 400),
        "`gym.make_vec`, 16": batch(16, 100),
        "`gym.make_vec`, 256": batch(256, 8),
        "`gym.make_vec`, 4,096": batch(4096, 1),
        "`gym.make`, 64 cells (11 times the pixels)": single("MazeGaze-v0", 1100, size=64),
        "`gym.make_vec`, 16, 64 cells": batch(16, 10, size=64),
    }
    times = best_of(5, *(run for run, _ in cases.values()))
    rates = [steps / time for (_, steps), time in zip(cases.values(), times, strict=True)]
    yield "", "Measured", "Against the peer"
    for name, rate in zip(cases, rates, strict=True):
        yield name, f"{rate:,.0f} steps/s", f"{rate / rates[0]:.1f}×"
    yield "`generate_mazes(10_000)`", f"{best_of(5, lambda: generate_mazes(10_000))[0] * 100:.1f} µs a maze", ""
    cold = in_fresh_process("import maze_gaze_env; maze_gaze_env.generate_mazes(1)")[0]
    yield "Start Python, import, and make one maze", f"{cold:.2f} s", ""
    for steps in (100_000, 10_000_000):
        code = "import gymnasium as g; e = g.make_vec('maze_gaze_env:MazeGaze-v0', 256); e.reset()\n"
        code += f"a = e.action_space.sample()\nfor _ in range({steps // 256}): e.step(a)"
        yield f"Peak memory over {steps:,} steps", f"{in_fresh_process(code)[1]:.0f} MB", ""
