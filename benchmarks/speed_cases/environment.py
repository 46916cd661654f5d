"""The environment

Random actions, resets included, best of seven, on one core unless the row says otherwise. The step that next-step
autoreset wastes is timed but not counted. The peer is `MiniGrid-DoorKey-8x8-v0` with symbolic observations, its
fastest form. A new process is timed up to its first step, once numba has cached its compiled code.
"""

import os
import subprocess
import sys
import time

import gymnasium as gym
import minigrid  # noqa: F401
import torch

from maze_gaze_agents import TorchEnv
from maze_gaze_env import generate_mazes
from maze_gaze_env.support.threads import limit_threads
from maze_gaze_env.wrappers import vector
from speed_cases import best_of, in_fresh_process

ROUNDS = 7
PEER = "MiniGrid-DoorKey-8x8-v0"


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


def native(n, level="MazeGaze-v0"):
    return gym.make_vec(level, n)


def batch(envs, episodes, threads=1):
    saccades = envs.unwrapped.dynamics.budget
    envs.reset(seed=0)
    actions = [envs.action_space.sample() for _ in range(saccades + 1)] * episodes

    def run():
        limit_threads(threads)
        torch.set_num_threads(threads)
        for action in actions:
            envs.step(action)
        limit_threads(os.cpu_count())
        torch.set_num_threads(os.cpu_count())

    return run, saccades * episodes * envs.num_envs


def seconds_to_first_step(name):
    code = f"""
import time, gymnasium
env = gymnasium.make("{name}")
env.reset()
env.step(env.action_space.sample())
print(time.time())"""
    start = time.time()
    printed = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout
    return float(printed.split()[-1]) - start


def peak_megabytes(steps):
    code = f"""
import gymnasium
envs = gymnasium.make_vec("maze_gaze_env:MazeGaze-v0", 256)
envs.reset()
actions = envs.action_space.sample()
for _ in range({steps // 256}):
    envs.step(actions)"""
    _, megabytes = in_fresh_process(code)
    return megabytes


def rows():
    cores = os.cpu_count()
    cases = {
        "MiniGrid, `gym.make`": single(PEER, 3200),
        "`gym.make`": single("MazeGaze-v0", 11_000),
        "`gym.make`, 64 cells (11 times the pixels)": single("MazeGaze-v0", 3600, size=64),
        "`gym.make_vec`, 16": batch(native(16), 200),
        "`gym.make_vec`, 256": batch(native(256), 20),
        f"`gym.make_vec`, 256, {cores} cores": batch(native(256), 20, threads=cores),
        f"`gym.make_vec`, 4,096, {cores} cores": batch(native(4096), 2, threads=cores),
        "Easy, `gym.make`": single("MazeGaze-Easy-v0", 2400),
        "Easy, `gym.make_vec`, 256": batch(native(256, "MazeGaze-Easy-v0"), 5),
        "Branching, `gym.make_vec`, 256": batch(native(256, "MazeGaze-Branching-v0"), 10),
        "`GazeCentered`, 256": batch(vector.GazeCentered(native(256)), 4),
        "`ImageOnly`, 256": batch(vector.ImageOnly(native(256)), 10),
        "`TorchEnv`, 256": batch(TorchEnv(256), 4),
    }
    times = best_of(ROUNDS, *(run for run, _ in cases.values()))
    rates = [steps / seconds for (_, steps), seconds in zip(cases.values(), times, strict=True)]
    yield "", "Measured", "Speed against the peer"
    for name, rate in zip(cases, rates, strict=True):
        yield name, f"{rate:,.0f} steps/s", f"{rate / rates[0]:.1f}×"

    names = [f"minigrid:{PEER}", "maze_gaze_env:MazeGaze-v0"]
    rounds = [[seconds_to_first_step(name) for name in names] for _ in range(ROUNDS)]
    theirs, ours = map(min, zip(*rounds, strict=True))
    yield "A new process", f"{ours:.2f} s, against {theirs:.2f}", f"{theirs / ours:.2f}×"

    (for_10_000,) = best_of(ROUNDS, lambda: generate_mazes(10_000))
    yield f"`generate_mazes(10_000)`, {cores} cores", f"{100 * for_10_000:.1f} µs a maze", ""
    yield "Peak memory over ten million steps, in a batch of 256", f"{peak_megabytes(10_000_000):.0f} MB", ""
