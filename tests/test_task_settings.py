"""Each setting of the task is trained on, recorded, swept over and benchmarked. So are the objective's."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

from maze_gaze_agents import load_agent
from maze_gaze_agents.networks import NetworkAgent, Tracer
from maze_gaze_env import UserError, generate_mazes, save_mazes
from maze_gaze_env.task.ball import Ball
from maze_gaze_train import benchmark, look_inside, recipe_for, train
from maze_gaze_train.rollout import Motion, rollout
from maze_gaze_train.training.backprop.losses import loss_of
from maze_gaze_train.training.backprop.unroll import Unroll

TINY = {"size": 8, "fovea": "released", "probe": 0, "compile": False, "iterations": 2}
FLAGS = ["--fovea", "released", "--no-compile", "--iterations", 2, "--probe", 2]
MOTION = {"ball_speed": 7.0, "turn_cost": 1.3, "motor_noise": 0.1}


def seen_by_the_objective(**settings):
    unrolls = []

    def keep(unroll):
        unrolls.append(unroll)
        return unroll.ball.mean()

    torch.manual_seed(0)
    recipe_for("sim", objective=keep, curriculum=False, batch=200, **settings).trainer().step(0, 0)
    return unrolls[-1]


def test_the_trainer_runs_the_task_that_was_asked_for():
    mazes = generate_mazes(3, seed=0, size=9)
    unroll = seen_by_the_objective(mazes=mazes, max_saccades=5, ball_speed=3, turn_cost=2, compile=False)
    assert set(unroll.mazes) == set(mazes)
    assert np.array_equal(unroll.true_ball.transpose(0, 1), Ball(3, 2).track(unroll.mazes.paths, 5)[:, 1:])

    still, shaky = (seen_by_the_objective(**TINY, layers=1, motor_noise=noise) for noise in (0, 0.1))
    assert (still.mazes.images.sum((1, 2)) == 8**2 + still.mazes.lengths - 1).all()  # the solution's passages alone
    errors = (shaky.gaze[0] - still.gaze[0]) / still.saccades[0].norm(dim=1, keepdim=True)
    assert errors.detach().std() == pytest.approx(0.1, rel=0.15)


def test_a_run_is_scored_and_shown_on_its_own_task(cli):
    flags = ["--ball-speed", 7, "--turn-cost", 1.3, "--motor-noise", 0.1, "--max-saccades", 5, "--size", 9]
    cli("train", "sim", *FLAGS, *flags, "--layers", 9, "--turn-probability", 0.5, "--out", "run")
    assert load_agent("run").task == MOTION | {
        "max_saccades": 5,
        "size": 9,
        "layers": 9,
        "turn_probability": 0.5,
        "alleys": 0,
    }
    said = cli("benchmark", "--agents", "run", "path-follower", "--runs", 2)
    assert "5 saccades, ball speed 7, turn cost 1.3, motor noise 0.1, size 9, layers 9" in " ".join(said.split())
    results = json.loads(Path("results/results.json").read_text())
    assert results["settings"].items() >= MOTION.items()
    assert results["agents"]["path-follower"]["ball_error"]["mean"] == 0 and results["marks"]["run"] == []
    cli("watch", "run", "--count", 1, "--out", "run.gif")

    cli("benchmark", "--agents", "run", "tracer", fails="different ball_speed (run: 7; tracer: 10)")
    assert benchmark(["run"], turn_cost=0, runs=2)["marks"]["run"] == ["other_task"]
    cli("train", "sim", *FLAGS, *flags[2:], "--out", "run", fails="ball_speed was 7")


def test_one_runs_budget_is_not_imposed_on_another():
    train(recipe_for("tracer", max_saccades=3, iterations=1, probe=0), "run", quiet=True)
    with pytest.raises(UserError, match=r"different saccades \(run: 3; tracer: 11\)"):
        benchmark(["run", "tracer"])
    marks = benchmark(["run", "tracer"], saccades=3, mazes=generate_mazes(3, 0), runs=2)["marks"]
    assert marks == {"run": [], "tracer": ["other_task"]}


def test_a_run_from_before_a_setting_had_its_default():
    stored = Path(__file__).with_name("stored") / "0.2.0/runs/sim"
    settings = json.loads((stored / "run.json").read_text())["settings"]
    with pytest.raises(UserError, match="turn_cost was 0"):
        train(recipe_for(settings.pop("name"), **settings, turn_cost=1), stored)


def test_scores_on_the_mazes_that_it_was_trained_on_are_marked(cli):
    save_mazes(generate_mazes(4, seed=0, size=9), "mazes.json")
    cli("train", "sim", *FLAGS, "--mazes", "mazes.json", "--out", "run")
    cli("train", "sim", *FLAGS, "--size", 9, "--init", "run", "--out", "on")
    for run in ("run", "on"):
        assert "trained on some or all" in cli("benchmark", "--agents", run, "--mazes", "mazes.json", "--runs", 2)
    assert benchmark(["run"], runs=2)["marks"]["run"] == []
    save_mazes(generate_mazes(4, seed=1, size=9), "mazes.json", overwrite=True)
    cli("train", "sim", *FLAGS, "--mazes", "mazes.json", "--out", "run", fails="mazes_digest was")


def test_motor_noise_reaches_the_benchmark():
    exact, shaky = (benchmark(["path-follower"], motor_noise=noise, runs=2) for noise in (0, 1))
    assert (
        exact["agents"]["path-follower"]["success"]["mean"] > 0.95 > shaky["agents"]["path-follower"]["success"]["mean"]
    )


@pytest.mark.parametrize(("speed", "turn_cost"), [(10, 1.3), (7, 0), (1, 4), (6, 0), (0, 0), (14, 1)])
def test_the_observers_keep_up_with_any_ball(speed, turn_cost):
    bundled = load_agent("tracer", "released")
    tracer = Tracer(bundled.fovea, ball_speed=speed, turn_cost=turn_cost)
    tracer.load_state_dict(bundled.network.state_dict())
    agents = [load_agent("ideal-observer", "released"), NetworkAgent(tracer)]
    for agent in agents:
        episodes = rollout(agent, generate_mazes(20, seed=0), bundled.fovea, motion=Motion(speed, turn_cost))
        assert np.median(episodes.ball_errors) < 0.05


def test_tracer_learns_a_ball_that_pays_for_turns():
    settings = TINY | {"steps": 3, "ball_speed": 7, "turn_cost": 1.3}
    runs = [train(recipe_for("tracer", **settings | {"iterations": n}), f"run{n}", quiet=True) for n in (1, 100)]
    insides = [look_inside(run) for run in runs]
    before, after = (np.linalg.norm(each.ball - each.true_ball, axis=1)[each.step == 0].mean() for each in insides)
    assert after < 0.5 * before


def test_a_sweep_over_the_task(cli):
    Path("s.toml").write_text(
        '[grid]\nagent = ["sim", "exit", "path-follower"]\nturn_cost = [0, 40]\n'
        "[train]\nsize = 8\nmax_saccades = 6\niterations = 1\nprobe = 0\ncompile = false\n[benchmark]\nruns = 2"
    )
    cli("sweep", "s.toml")
    table = pl.read_csv("runs/s/sweep.csv")
    assert table["turn_cost"].to_list() == [0, 40, None, 0, 40]
    assert table["success"][3] > 0.95 > 0.5 > table["success"][4]
    (scores,) = Path("runs/s", table["run"][1]).glob("scores-*.json")
    assert json.loads(scores.read_text())["settings"].items() >= {"turn_cost": 40, "saccades": 6, "size": 8}.items()


def test_a_baseline_trains_on_the_task():
    run = train(recipe_for("ppo", size=8, max_saccades=4, motor_noise=0.1, envs=4, iterations=2, probe=0), "run")
    assert json.loads((run / "agent.json").read_text())["spent"]["glimpses"] == 2 * 4 * 4
    assert benchmark([run], runs=2)["settings"].items() >= {"saccades": 4, "motor_noise": 0.1, "size": 8}.items()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train exit --turn-cost 1", "EXIT guesses no ball"),
        ("train sim --beta 3", "only HYBRID"),
        ("train humanlike --motor-noise 0.1", "fitted to what people did"),
        ("train sim --mazes benchmark --layers 3", "the mazes are given"),
        ("train sim --mazes benchmark --size 9", "the mazes given have 20"),
        ("train sim --turn-cost -1", "turn_cost must be"),
        ("benchmark --agents random --mazes benchmark --size 9", "these are given ones"),
    ],
)
def test_mistakes(cli, command, message):
    cli(*command.split(), fails=message)


def test_beta_and_the_cost_of_saccades():
    xy = torch.tensor
    unroll = Unroll(
        gaze=xy([[[3.0, 4]], [[3, 5]]]),
        ball=xy([[[0.0, 0]], [[0, 0]]]),
        true_ball=xy([[[0.0, 2]], [[0, 2]]]),
        entrance=xy([[0.0, 0]]),
        exit=xy([[3.0, 5]]),
        features=None,
        memory=[],
        mazes=None,
    )
    recipe = recipe_for("hybrid", beta=3, saccade_cost=0.5)
    assert loss_of(unroll, recipe, None, finishing=True) == (0.5 + 3 * 4) / 2 + 0.5 * 3
