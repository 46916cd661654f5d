"""Every agent keeps the interface, and the bundled ones are as good as the docs say."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

from maze_gaze_agents import agent_names, load_agent
from maze_gaze_agents.ideal_observer import IdealObserver
from maze_gaze_agents.registry import BUNDLE
from maze_gaze_agents.sb3 import MazeGazeVecEnv
from maze_gaze_env import generate_mazes
from maze_gaze_env.datasets import load_humans
from maze_gaze_env.fovea import FOVEAS
from maze_gaze_env.scanpaths import write_scanpaths
from maze_gaze_train import benchmark, recipe_for, train
from maze_gaze_train.rollout import Person, rollout, steps

NAMES = [name for name in agent_names() if not name.startswith("li2022-")]
MAZES = generate_mazes(60, seed=123)


@pytest.mark.parametrize("name", NAMES)
def test_the_interface(name):
    agent = load_agent(name, "released")
    wandering = np.random.default_rng(0).uniform(-15, 55, (3, 16, 2)), np.full((3, 16), 0.25)
    for step in steps(agent, MAZES[:3], FOVEAS["released"], 0, person=Person(*wandering)):
        assert step.proposal.shape == (3, 2)
        assert agent.ball is None or agent.ball.shape == (3, 2)
        if hasattr(agent, "priority"):
            assert agent.priority().shape == (3, 57, 57) and np.isfinite(agent.priority()).all()
    first, again = (rollout(agent, MAZES[:3], FOVEAS["released"], seed=1).gaze for _ in range(2))
    assert np.array_equal(first, again)


@pytest.mark.parametrize("name", NAMES)
def test_evaluate_policy(name):
    agent, env = load_agent(name, "released"), MazeGazeVecEnv(2, fovea="released")
    env.seed(0)
    returns, lengths = evaluate_policy(
        agent.told_by(env) if agent.privileged else agent, VecMonitor(env), 4, return_episode_rewards=True
    )
    assert lengths == [11] * 4
    assert max(returns) < 0


@pytest.mark.parametrize(
    ("name", "fovea", "score", "least", "most"),
    [
        ("sim", "released", "ball_error", 0, 0.6),
        ("hybrid", "released", "reached", 0.85, 1),
        ("exit", "released", "reached", 0.75, 1),
        ("tracer", "released", "ball_error", 0, 0.05),
        ("sim", "paper", "reached", 0.5, 1),
        ("tracer", "paper", "success", 0.9, 1),
        ("ideal-observer", "paper", "success", 0.95, 1),
        ("ppo", "released", "success", 0.9, 1),
        ("ppo", "paper", "success", 0.4, 1),
        ("recurrent-ppo", "released", "success", 0.85, 1),
        ("sac", "released", "success", 0.4, 1),
        ("scenewalk", "released", "reached", 0.5, 1),
        ("humanlike", "released", "reached", 0.4, 0.93),
        ("random", "paper", "success", 0, 0.1),
    ],
)
def test_bundled_agents(name, fovea, score, least, most):
    assert least <= rollout(load_agent(name, fovea), MAZES, FOVEAS[fovea]).task_scores()[score].mean() <= most


def test_the_ideal_observer_can_also_follow_the_ball_at_any_size():
    episodes = rollout(
        IdealObserver(FOVEAS["released"], informative=False), generate_mazes(10, 0, size=12), FOVEAS["released"]
    )
    assert episodes.gaze[:, 1:] == pytest.approx(episodes.ball, abs=1e-4)


def test_maze_blind_is_blind():
    agent, gazes = load_agent("maze-blind"), []
    for fovea in ("released", "paper"):
        gazes.append(rollout(agent, MAZES[:4], FOVEAS[fovea]).gaze)
    assert np.array_equal(*gazes)


def test_fitting_to_a_labs_own_subjects(simulated_people, cli):
    write_scanpaths(simulated_people, "lab.csv")
    for name in ("humanlike", "maze-blind"):
        train(
            recipe_for(name, humans="lab.csv", iterations=100, batch=16, fovea="released", leave_out=["P3"]),
            f"own-{name}",
            quiet=True,
        )
    results = benchmark(
        ["own-humanlike", "own-maze-blind"], humans=simulated_people.filter(subject="P3"), references=False, runs=2
    )
    assert results["agents"]["own-humanlike"]["bits"]["mean"] > results["agents"]["own-maze-blind"]["bits"]["mean"] + 1
    assert not load_agent("own-humanlike").fitted_on & set(results["data"]["maze_digests"])
    cli("train", "humanlike", "--humans", "lab.csv", "--leave-out", "P9", fails="unknown subject")


def test_scenewalk_with_a_given_saliency_is_privileged(simulated_people):
    agent = load_agent("scenewalk", "released")
    given = {
        "others": agent.with_density_of(load_humans(simulated_people.filter(subject="P0"))),
        "flat": agent.with_saliency(np.ones((57, 57))),
    }
    results = benchmark(given, humans=simulated_people.filter(subject="P1"), references=False, runs=2)
    assert not agent.privileged and all("privileged" in marks for marks in results["marks"].values())
    assert results["agents"]["others"]["bits"]["mean"] > results["agents"]["flat"]["bits"]["mean"]


def test_a_run_folder_is_never_mistaken_for_a_bundled_agent(cli):
    shutil.copytree(BUNDLE / "tracer/released", "sim")
    assert (
        type(load_agent(Path("sim")).network) is type(load_agent("./sim").network) is type(load_agent("tracer").network)
    )
    cli("benchmark", "--agents", "sim", fails="./sim")


def test_a_damaged_run_folder(cli):
    run = shutil.copytree(BUNDLE / "sim/released", "run")
    shutil.copy(BUNDLE / "tracer/released/weights.safetensors", run)
    cli("benchmark", "--agents", run, fails="does not fit the agent")
    cli("benchmark", "--agents", ".", fails="not a finished run")
