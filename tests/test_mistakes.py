"""What newcomers get wrong is named at once, and costs them nothing."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

from maze_gaze_agents import from_sb3, load_agent
from maze_gaze_agents.observers.controls import Center
from maze_gaze_env import Fovea, UserError, benchmark_mazes, generate_mazes
from maze_gaze_env.datasets import is_test_maze, load_humans
from maze_gaze_env.scanpaths import write_scanpaths
from maze_gaze_env.trackers.manifest import read_manifest
from maze_gaze_train import benchmark, recipe_for, train
from maze_gaze_train.cli import main
from maze_gaze_train.commands.scenewalk_setup import Setup
from maze_gaze_train.report import words
from maze_gaze_train.rollout import replay
from maze_gaze_train.support.allocator import keep_freed_memory
from maze_gaze_train.training.backprop.trainer import BackpropTrainer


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
    assert "22 saccades" in words.summary(enough.results)


def test_a_missing_score_is_explained(simulated_people):
    results = benchmark(["random"], humans=simulated_people.filter(subject="P0"), runs=2, references=False)
    assert "Energy distance needs two subjects on one maze" in words.footnotes(results.results)


def test_test_mazes_without_people():
    results = benchmark(["center"], test_only=True, runs=2)
    assert list(results.results.mazes) == list(filter(is_test_maze, benchmark_mazes()))


def test_one_missing_duration_costs_no_other_trial_its_own(simulated_people):
    class Timer(Center):
        def act(self, obs, duration=None):
            self.duration = duration
            return super().act(obs)

    timer, maze_trials = Timer(), load_humans(simulated_people).maze_trials[:2]
    maze_trials[0].trial.duration_s[0] = float("nan")
    gappy, whole = replay(timer, maze_trials, Fovea(), lambda *_: timer.duration)
    assert whole.tolist() == maze_trials[1].trial.duration_s[:-1].tolist() and 0.1 < gappy[0] < 0.5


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


def test_an_agent_may_be_annotated_with_names_that_are_never_imported():
    class Typed(Center):
        def act(self, obs: OnlyForTypeCheckers):  # noqa: F821
            return super().act(obs)

    assert "success" in benchmark({"typed": Typed()}, test_only=True, runs=2)["agents"]["typed"]


def test_any_name_for_the_keywords_gets_durations(simulated_people):
    class Timer:
        def reset(self, n, seed=None):
            pass

        def act(self, obs, **kw):
            self.duration = kw["duration"]
            return obs["gaze"]

    timer, maze_trials = Timer(), load_humans(simulated_people).maze_trials[:1]
    (found,) = replay(timer, maze_trials, Fovea(), lambda *_: timer.duration)
    assert found.tolist() == maze_trials[0].trial.duration_s[:-1].tolist()


def test_an_agents_slips_are_named_and_cost_no_other_row(simulated_people):
    class Transposed(Center):
        def act(self, obs):
            self.ball = obs["gaze"].T
            return obs["gaze"]

    class Probabilities(Center):
        def __init__(self, row):
            self.row = row

        def priority(self):
            return np.tile(self.row, (self._episodes, 57, 1))

    class Quitter(Center):
        def act(self, obs):
            sys.exit(3)

    agents = {"ball": Transposed(), "quits": Quitter(), "fine": "random"}
    agents |= {"normalised": Probabilities(np.full(57, 57.0**-2)), "peaked": Probabilities(np.exp(-np.arange(57)))}
    rows = benchmark(agents, humans=simulated_people, runs=2, references=False)["agents"]
    assert "ball must have pixels of shape (32, 2)" in rows["ball"]["error"]
    assert "logarithm" in rows["normalised"]["error"] and "logarithm" in rows["peaked"]["error"]
    assert "SystemExit: 3 (test_mistakes.py, line" in rows["quits"]["error"]
    assert "success" in rows["fine"]


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("bad_import", "import numpy\nimport nmpy"),
        ("bad_attribute", "import numpy\nnumpy.zeroes(3)"),
        ("bad_factory", "def make():\n    raise SystemExit"),
        ("bad_act", "class make:\n    act = lambda self, obs: obs['gaze'].reshape(7)\n    reset = lambda *a, **k: 0"),
    ],
)
def test_a_bug_in_an_installed_agent_shows_its_file_and_line(cli, capsys, monkeypatch, module, source):
    Path("site-packages").mkdir()
    Path(f"site-packages/{module}.py").write_text(source)
    monkeypatch.syspath_prepend(Path("site-packages").resolve())
    assert f"({module}.py, line 2)" in benchmark([f"{module}:make"], runs=2)["agents"][f"{module}:make"]["error"]
    assert main(["benchmark", "--agents", f"{module}:make", "--runs", "2"]) == 1
    assert f'{module}.py", line 2' in capsys.readouterr().err, "with its traceback"


@pytest.mark.parametrize("error", [ValueError, FileNotFoundError])
def test_a_bug_keeps_its_traceback_whatever_it_raises(monkeypatch, error):
    Path(f"raises_{error.__name__}.py").write_text(f"def make():\n    raise {error.__name__}('hers')")
    with pytest.raises(error, match="hers"):
        main(["watch", f"raises_{error.__name__}:make", "--out", "a.gif"])


def test_a_mistake_is_one_kind_of_value_error(cli):
    assert issubclass(UserError, ValueError)
    with pytest.raises(UserError, match="batch must be a whole number from 1 to 65,536, not 0"):
        recipe_for("sim", batch=0)
    cli("train", "sim", "--batch", 0, fails="batch must be a whole number")


def test_the_library_leaves_its_callers_allocator_alone(simulated_people):
    keep_freed_memory.cache_clear()
    benchmark(["scenewalk"], humans=simulated_people.filter(subject="P0"), runs=2, saccades=2, references=False)
    train(recipe_for("tracer", size=8, iterations=1, probe=0), "run", quiet=True)
    assert keep_freed_memory.cache_info().misses == 0


def test_the_size_of_the_stimuli_is_read_back(cli):
    cli("stimuli", "--screen-px", 1920, 1080, "--width-cm", 53, "--distance-cm", 60, "--count", 1, "--degrees", 24)
    manifest = read_manifest("stimuli")
    (maze,) = manifest.mazes.values()
    rows = [f"1,{x},{y},200" for x, y in manifest.to_screen(maze.path[::4])]
    Path("in.csv").write_text("\n".join(["trial,x,y,duration_ms", *rows]))
    cli("import", "in.csv", "--manifest", "stimuli", "--units", "screen_px", "--origin", "top_left", "--out", "lab.csv")
    grid = Setup(Path("lab.csv"), extent=(39, 39), own_fixations=True).load().corpus.grid
    assert grid.x[1] == pytest.approx(24, abs=0.5) and grid.x[1] == pytest.approx(manifest.degrees)
