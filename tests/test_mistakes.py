"""What newcomers get wrong is named at once, and costs them nothing."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

from maze_gaze_agents import from_sb3, load_agent
from maze_gaze_agents.controls import Center
from maze_gaze_env import Fovea, benchmark_mazes, generate_mazes
from maze_gaze_env.datasets import is_test_maze, load_humans
from maze_gaze_env.scanpaths import write_scanpaths
from maze_gaze_train import benchmark, recipe_for, train
from maze_gaze_train.backprop.trainer import BackpropTrainer
from maze_gaze_train.cli import main
from maze_gaze_train.rollout import replay


@pytest.mark.parametrize("name", ["random", "sim", "ideal-observer", "humanlike", "scenewalk", "ppo"])
def test_acting_on_one_observation_or_before_reset(name):
    agent = load_agent(name)
    with pytest.raises(ValueError, match=r"call reset\(2\)"):
        agent.act(gym.make_vec("MazeGaze-v0", 2).reset()[0])
    obs, _ = gym.make("MazeGaze-v0").reset()
    with pytest.raises(ValueError, match="predict"):
        agent.act(obs)
    assert agent.predict(obs)[0].shape == (2,)


def test_a_failed_agent_is_told_where_and_a_bare_model_how():
    class Broken:
        def reset(self, n, seed):
            raise KeyError("foo")

        act = reset

    class Model:
        predict = None

    rows = benchmark({"broken": Broken(), "model": Model()}, runs=2)["agents"]
    assert "test_mistakes.py, line" in rows["broken"]["error"]
    assert "from_sb3" in rows["model"]["error"]


@pytest.mark.parametrize(
    "command", ["benchmark --agents random", "watch random", "play --subject S1", "train tracer", "sweep s.toml"]
)
def test_an_output_that_cannot_be_written_is_refused_before_the_work(cli, command):
    Path("s.toml").write_text('[grid]\nagent = ["random"]')
    cli(*command.split(), "--out", "s.toml/a.gif", fails="cannot write s.toml")


def test_a_screen_measured_in_millimetres(cli):
    screen = ["stimuli", "--screen-px", 1920, 1080, "--distance-cm", 60, "--count", 1, "--width-cm"]
    cli(*screen, 530, fails="in cm?")
    assert "546 px or 14.3 degrees" in cli(*screen, 53)


def test_ctrl_c_keeps_every_update(monkeypatch):
    step = BackpropTrainer.step

    def interrupted(self, iteration, progress):
        if iteration == 2:
            signal.raise_signal(signal.SIGINT)
        step(self, iteration, progress)

    monkeypatch.setattr(BackpropTrainer, "step", interrupted)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell ignores it
    try:
        assert main(["train", "tracer", "--size", "8", "--probe", "0", "--out", "run"]) == 130
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, usual)
    assert torch.load("run/checkpoint.pt", weights_only=True)["position"]["iteration"] == 3


def test_an_old_fit_never_passes_for_one_to_new_data(simulated_people):
    recipe = recipe_for("maze-blind", humans="lab.csv", iterations=1)
    write_scanpaths(simulated_people.filter(subject="P0"), "lab.csv")
    assert train(recipe, "run", quiet=True) == train(recipe, "run", quiet=True)
    write_scanpaths(simulated_people, "lab.csv", overwrite=True)
    with pytest.raises(FileExistsError, match="humans_digest"):
        train(recipe, "run", quiet=True)


def test_large_mazes_get_enough_saccades():
    mazes = generate_mazes(50, seed=0, size=40)
    enough, few = (benchmark(["path-follower"], mazes=mazes, runs=2, saccades=n) for n in (None, 11))
    assert (
        enough["agents"]["path-follower"]["success"]["mean"] > 0.95 > few["agents"]["path-follower"]["success"]["high"]
    )
    assert "22 saccades" in enough.summary


def test_a_missing_score_is_explained(simulated_people):
    results = benchmark(["random"], humans=simulated_people.filter(subject="P0"), runs=2, references=False)
    assert "Energy distance needs two subjects on one maze" in results.footnotes


def test_test_mazes_without_people():
    results = benchmark(["center"], test_only=True, runs=2)
    assert list(results.mazes) == list(filter(is_test_maze, benchmark_mazes()))


def test_one_missing_duration_costs_no_other_trial_its_own(simulated_people):
    class Timer(Center):
        def act(self, obs, duration=None):
            self.duration = duration
            return super().act(obs)

    timer, showings = Timer(), load_humans(simulated_people).showings[:2]
    showings[0].trial.duration_s[0] = float("nan")
    gappy, whole = replay(timer, showings, Fovea(), lambda *_: timer.duration)
    assert whole.tolist() == showings[1].trial.duration_s[:-1].tolist() and 0.1 < gappy[0] < 0.5


def test_a_wrapper_in_another_process_is_not_overlooked():
    def trained_in(wrapper):
        venv = make_vec_env("maze_gaze_env:MazeGaze-v0", wrapper_class=wrapper, vec_env_cls=SubprocVecEnv)
        with closing(venv):
            return from_sb3(PPO("MlpPolicy" if wrapper else "MultiInputPolicy", venv))

    assert trained_in(None).wrappers == []
    with pytest.raises(ValueError, match="trained in FlattenObservation"):
        trained_in(gym.wrappers.FlattenObservation)


def test_output_that_cannot_show_an_arrow():
    command = [sys.executable, "-m", "maze_gaze_train", "benchmark", "--agents", "random", "--runs", "2"]
    subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=True)
    assert Path("results/results.json").exists()


def test_maze_sets_go_by_name_everywhere(cli):
    env = gym.make("MazeGaze-v0", mazes="benchmark")
    env.reset(seed=0)
    assert env.unwrapped.maze in list(benchmark_mazes())
    assert "200 mazes" in cli("benchmark", "--agents", "random", "--mazes", "benchmark", "--runs", 2)
    assert cli("--version").startswith("maze-gaze 0.")
