"""Every agent keeps the interface, and the bundled ones are as good as the docs say."""

import itertools
import re
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

from maze_gaze_agents import agent_names, load_agent
from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_agents.core.fovea_check import could_have_shown
from maze_gaze_agents.observers.ideal_observer import IdealObserver
from maze_gaze_agents.registry import BUNDLE, card_of
from maze_gaze_agents.sb3 import MazeGazeVecEnv
from maze_gaze_env import Fovea, generate_mazes
from maze_gaze_env.datasets import load_humans
from maze_gaze_env.scanpaths import write_scanpaths
from maze_gaze_env.task.fovea import FOVEAS
from maze_gaze_train import benchmark, recipe_for, train
from maze_gaze_train.rollout import PAPERS_MOTION, Viewing, rollout

NAMES = [name for name in agent_names() if not name.startswith("li2022-")]
MAZES = generate_mazes(60, seed=123)


@pytest.mark.parametrize("name", NAMES)
def test_the_interface(name):
    agent = load_agent(name, "released")
    viewing = Viewing(Adapter(agent), MAZES[:3], FOVEAS["released"], 0, None, PAPERS_MOTION, is_open_ended=True)
    for wandering in np.random.default_rng(0).uniform(-15, 55, (16, 3, 2)):
        if viewing.agent.has_durations:
            assert agent.duration_priority(viewing.obs).shape == (3, 48)
        step = viewing.act(np.full(3, 0.25))
        viewing.move(wandering)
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


def documented_scores():
    """The table under "On the task" in docs/agents.md."""
    page = (Path(__file__).parents[1] / "docs/agents.md").read_text("utf-8").partition("## On the task")[2]
    for name, cells in re.findall(r"^\| `([\w-]+)` \|(.*\d.*)\|$", page, re.M):
        values = [float(cell) if cell.strip() else None for cell in cells.split("|")]
        for fovea, own in [("released", values[:3]), ("paper", values[3:])]:
            scores = zip(["success", "reached", "ball_error"], own, strict=True)
            yield pytest.param(name, fovea, {k: v for k, v in scores if v is not None}, id=f"{name}-{fovea}")


@pytest.mark.parametrize(("name", "fovea", "documented"), list(documented_scores()))
def test_bundled_agents_score_as_the_docs_say(name, fovea, documented, task_scores):
    """Within three standard errors of the difference between these 200 mazes and the docs' 200."""
    scores = task_scores(load_agent(name, fovea), generate_mazes(200, seed=123), FOVEAS[fovea])
    assert scores.keys() == documented.keys()
    for score, values in scores.items():
        mean = (values.mean() + documented[score]) / 2
        variance = values.var() if score == "ball_error" else mean * (1 - mean)
        rounding = 0.005
        assert abs(values.mean() - documented[score]) <= 3 * np.sqrt(2 * variance / 200) + rounding, score


def test_the_docs_list_every_task_agent():
    listed = {case.values[0] for case in documented_scores()}
    assert listed == set(NAMES) - {"center", "path-follower", "maze-blind", "fixed-scan", "blind-guess"}


@pytest.mark.parametrize("name", NAMES)
def test_actions_are_in_the_action_space(name):
    agent, envs = load_agent(name), gym.make_vec("MazeGaze-v0", 4)
    obs, _ = envs.reset(seed=0)
    agent.reset(4, **{"mazes": envs.unwrapped.dynamics.mazes} if agent.privileged else {})
    for _ in range(11):
        action = agent.act(obs)
        assert action.dtype == np.float32 and action in envs.action_space
        obs = envs.step(action)[0]


@pytest.mark.parametrize(("own", "shown"), list(itertools.permutations(["paper", "released", "none"], 2)))
def test_an_agent_refuses_another_foveas_observations_unless_asked(own, shown):
    agent, (obs, _) = load_agent("ideal-observer", own), gym.make("MazeGaze-v0", fovea=shown).reset(seed=0)
    with pytest.raises(ValueError, match=f"for the {own} fovea"):
        agent.predict(obs)
    assert agent.through_any_fovea().predict(obs)[0].shape == (2,)


@pytest.mark.parametrize("name", ["sim", "tracer", "ppo", "scenewalk", "humanlike"])
def test_a_fovea_without_weights_is_refused(name):
    with pytest.raises(ValueError, match="trained for the paper or released fovea"):
        load_agent(name, Fovea(tau=3))
    with pytest.raises(ValueError, match="trained for the released fovea"):
        load_agent(BUNDLE / name / "released", "paper")
    with pytest.raises(ValueError, match="through another"):
        load_agent(BUNDLE / name / "released").predict(gym.make("MazeGaze-v0").reset()[0])


@given(
    st.builds(Fovea, st.none() | st.floats(0.1, 100), st.just(0) | st.floats(0.001, 3), st.booleans()),
    st.sampled_from([8, 20]),
    st.sampled_from([1, 50]),
    st.tuples(st.floats(-9, 47), st.floats(-9, 47)),
)
@settings(max_examples=300)
def test_no_agent_refuses_its_own_fovea(fovea, size, layers, gaze):
    envs = gym.make_vec("MazeGaze-v0", 1, fovea=fovea, size=size, layers=layers)
    assert could_have_shown(fovea, envs.reset(seed=0, options={"gaze": gaze})[0])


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
    told = {
        "others": agent.with_density_of(load_humans(simulated_people.filter(subject="P0"))),
        "flat": agent.with_saliency(np.ones((57, 57))),
    }
    results = benchmark(told, humans=simulated_people.filter(subject="P1"), references=False, runs=2)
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


def test_a_run_folder_never_gets_in_the_way_of_a_default(cli, simulated_people):
    write_scanpaths(simulated_people, "lab.csv")
    for name in ("simulation", "tracer", "random"):
        shutil.copytree(BUNDLE / "sim/released", name)
    cli("train", "humanlike", "--humans", "lab.csv", "--iterations", 1, "--out", "fit")
    assert card_of("fit").network == "simulation"
    assert "tracer" in cli("benchmark", "--runs", 2, "--saccades", 1)
    cli("train", "humanlike", "--humans", "lab.csv", "--backbone", "tracer", fails="./tracer")
