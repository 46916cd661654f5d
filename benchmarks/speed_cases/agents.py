"""Agents

Milliseconds for an episode through the environment, under `released`, on all cores, best of three. The benchmark
runs about 1,000 episodes of each agent, in batches of about 260.
"""

from functools import partial

from maze_gaze_agents import load_agent
from maze_gaze_env import generate_mazes
from maze_gaze_train.rollout import rollout
from speed_cases import best_of

AGENTS = ["ppo", "sim", "tracer", "ideal-observer", "scenewalk", "humanlike"]
BATCHES = [1, 20, 200]


def rows():
    yield "", *(f"In a batch of {n}" for n in BATCHES)
    for name in AGENTS:
        agent = load_agent(name, "released")
        times = best_of(3, *(partial(rollout, agent, generate_mazes(n, seed=0), agent.fovea) for n in BATCHES))
        yield f"`{name}`", *(f"{1000 * seconds / n:.1f}" for seconds, n in zip(times, BATCHES, strict=True))
