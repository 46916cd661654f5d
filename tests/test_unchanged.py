"""Seeded episodes and scores stay as `pinned.json` has them. A change that moves them needs a line in the changelog."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from maze_gaze_agents import agent_names
from maze_gaze_train import benchmark

PINNED = Path(__file__).with_name("pinned.json")
SETTINGS = {
    "default": {},
    "dense hybrid": {"fovea": "released", "objective": "hybrid", "reward": "dense", "ball_speed": 3},
    "large": {"size": 40, "reward": "progress", "relative_actions": True, "motor_noise": 0.1},
    "fixed": {"mazes": "benchmark", "reward": "sparse"},
}


def episode(settings):
    """For each kind of thing returned over two episodes, a sum with random weights."""
    env, rng, sums = gym.make("maze_gaze_env:MazeGaze-v0", **settings), np.random.default_rng(0), {}
    env.reset(seed=0)
    for _ in range(2):
        over = False
        while not over:
            obs, reward, over, _, info = env.step(rng.uniform(-0.7, 0.7, env.action_space.shape))
            for name, value in (info | obs | {"reward": reward}).items():
                sums[name] = sums.get(name, 0) + float(np.mean(value * rng.normal(size=np.shape(value))))
        env.reset()
    return sums


def scores_and_marks(people):
    names = [name for name in agent_names() if not name.startswith("li2022-")]
    results = benchmark(names, humans=people, fovea="released", runs=3, metrics=["dtw", "multimatch"])
    rows = results["agents"] | results["references"]
    scores = {name: {score: list(interval.values()) for score, interval in row.items()} for name, row in rows.items()}
    return scores, results["marks"]


def approximately(marks, score, values):
    """A read-out is fitted by a short search, whose path depends on how the processor rounds."""
    is_read_out = score in ("bits", "gain") and "read_out" in marks
    return pytest.approx(values, rel=1e-3, abs=0.02 if is_read_out else 1e-3)


@pytest.mark.parametrize("name", SETTINGS)
def test_seeded_episodes(name):
    assert episode(SETTINGS[name]) == pytest.approx(json.loads(PINNED.read_text())["episodes"][name], abs=1e-4)


def test_the_bundled_agents_scores_and_intervals(simulated_people):
    found, marks = scores_and_marks(simulated_people)
    pinned = json.loads(PINNED.read_text())["scores"]
    assert list(found) == list(pinned)
    for name, row in pinned.items():
        assert found[name] == {score: approximately(marks[name], score, values) for score, values in row.items()}, name
