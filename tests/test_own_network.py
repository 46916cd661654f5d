"""A user's own network and objective, through every command that takes one."""

import importlib
import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
from safetensors.torch import load_file

from maze_gaze_agents import GazeNetwork, Output, load_agent
from maze_gaze_env import UserError, generate_mazes
from maze_gaze_train import benchmark, look_inside, recipe_for, train
from maze_gaze_train.rollout import rollout
from maze_gaze_train.training import runs
from maze_gaze_train.training.code_digest import code_digest

SOURCE = """
from pathlib import Path

import torch
from torch import nn

from maze_gaze_agents import GazeNetwork, Output

Path("imported").touch()
GAIN = 4


class Gru(GazeNetwork):
    def __init__(self, fovea, size, width: int = 8, dropout=0.0, depths=(1, 1), bias=True, activation=nn.Tanh):
        super().__init__(fovea, size)
        self.gru = nn.GRU(self.field.side**2, width, sum(depths))
        self.head = nn.Sequential(nn.BatchNorm1d(width), nn.Dropout(dropout), activation(), nn.Linear(width, 4, bias))

    def forward(self, glimpse, memory=None):
        hidden, memory = self.gru(glimpse.seen.flatten(1)[None], memory)
        gaze, ball = (self.field.center + GAIN * self.head(hidden[0])).split(2, 1)
        return Output(gaze, ball, memory, features=hidden[0])


class Wider(Gru):
    def __init__(self, *arguments, note="", **keywords):
        super().__init__(*arguments, **keywords)


def corner(unroll):
    return (unroll.gaze - 4).square().mean()
"""
TINY = {"size": 8, "fovea": "released", "steps": 3, "probe": 0, "compile": False, "iterations": 3}
FLAGS = ["--size", 8, "--fovea", "released", "--steps", 3, "--no-compile", "--iterations", 3]


@pytest.fixture(autouse=True)
def mine(isolated, monkeypatch):
    """The module, which is not yet imported."""
    Path("mine.py").write_text(SOURCE)
    monkeypatch.setattr(sys, "path", [*sys.path, str(Path.cwd())])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield lambda: importlib.import_module("mine")
    sys.modules.pop("mine", None)


def forget():
    sys.modules.pop("mine")
    Path("imported").unlink()


def test_from_the_command_line(cli):
    said = cli(
        "train", "sim", "--network", "mine:Gru", *FLAGS, "--width", 5, "--depths", 2, 1, "--no-bias", "--probe", 2
    )
    run = "runs/sim-Gru-released-0"
    assert f"--agents {run} --network mine:Gru" in said
    card = json.loads(Path(run, "agent.json").read_text())
    assert card["arguments"] == {"width": 5, "dropout": 0, "depths": [2, 1], "bias": False}
    assert load_file(f"{run}/weights.safetensors")["gru.weight_hh_l2"].shape == (15, 5)
    assert "size 8" in cli("benchmark", "--agents", run, "random", "--network", "mine:Gru", "--runs", 2)
    cli("watch", run, "--network", "mine:Gru", "--count", 1, "--out", "mine.gif")
    cli("train", "sim", "--network", "mine:Gru", *FLAGS, "--out", run, fails="arguments was")
    cli("train", "sim", "--network", "mine:Gru", *FLAGS, "--init", run, "--out", "on", fails="other arguments")


def test_its_arguments_are_in_the_help_and_in_a_config(cli, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli("train", "sim", "--network", "mine:Wider", "--help")
    assert {"--note", "--width"} <= set(capsys.readouterr().out.split())
    Path("c.toml").write_text('network = "mine:Wider"\nwidth = 3\ndropout = 0.5')
    cli("train", "sim", "--config", "c.toml", *FLAGS, "--dropout", 0.25, "--out", "run")
    network = load_agent("run", network="mine:Wider").network
    assert (network.gru.hidden_size, network.head[1].p) == (3, 0.25)


def test_loading_never_imports_what_a_run_names(cli, mine):
    train(recipe_for("sim", network=mine().Gru, objective=mine().corner, **TINY), "sweep/run", quiet=True)
    forget()
    with pytest.raises(UserError, match="network=Gru"):
        load_agent("sweep/run")
    cli("benchmark", "--agents", "sweep/run", fails="--network YOUR_MODULE:Gru")
    cli("watch", "sweep/run", fails="--network YOUR_MODULE:Gru")
    cli("train", "sim", *FLAGS, "--init", "sweep/run", fails="not a paper network")
    cli("train", "sim", *FLAGS, "--out", "sweep/run", fails="network was 'mine:Gru'")
    Path("sweep.toml").write_text('[grid]\nagent = ["sim"]')
    cli("sweep", "sweep.toml", "--out", "sweep", "--dry-run")
    assert not Path("imported").exists()

    with pytest.raises(UserError, match="not mine:Wider"):
        load_agent("sweep/run", network=mine().Wider)
    with pytest.raises(UserError, match="only for a run of your own"):
        load_agent("sim", network=mine().Gru)


def test_a_class_that_cannot_be_imported_and_keeps_its_state_on_itself():
    class Stateful(GazeNetwork):
        def __init__(self, fovea, size, pace=1.0):
            super().__init__(fovea, size)
            self.offset = torch.nn.Parameter(torch.full((2,), pace))

        def forward(self, glimpse, memory=None):
            if memory is None:
                self.entrance = glimpse.entrance
            return Output(self.entrance + self.offset + torch.rand(2), memory=True)

    run = train(recipe_for("exit", network=Stateful, pace=0.5, **TINY | {"size": 20}), "run", quiet=True)
    agent, mazes = load_agent(run, network=Stateful), generate_mazes(200, seed=0)
    first, again = (rollout(agent, mazes, agent.fovea) for _ in range(2))
    assert first.gaze[:, -1] == pytest.approx(mazes.paths[:, 0] + 1, abs=0.6)
    assert np.array_equal(first.gaze, again.gaze) and first.guess is None
    assert "reached" in benchmark([run], network=Stateful, runs=2)["agents"]["run"]
    with pytest.raises(UserError, match="sim scores the ball"):
        recipe_for("sim", network=Stateful, **TINY).trainer()


def test_a_network_that_draws_at_random_resumes_exactly(mine, monkeypatch):
    recipe = recipe_for("sim", network=mine().Gru, dropout=0.5, motor_noise=0.1, **TINY | {"iterations": 6})
    train(recipe.updated({"probe": 2}), "whole", quiet=True)
    update = runs._Run._update
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(runs._Run, "_update", lambda run: (1 / (run.position.iteration - 3), update(run)))
        train(recipe.updated({"checkpoint_seconds": 0}), "broken", quiet=True)
    train(recipe, "broken", quiet=True)
    torch.testing.assert_close(
        *(load_file(f"{run}/weights.safetensors") for run in ("broken", "whole")), rtol=0, atol=0
    )


def test_edited_code_is_another_run(cli):
    command = ["train", "sim", "--network", "mine:Wider", *FLAGS, "--out", "run"]
    cli(*command)
    Path("mine.py").write_text(SOURCE.replace("gaze - 4", "gaze - 5") + "# a comment")
    forget()
    assert "finished" in cli(*command)
    Path("mine.py").write_text(SOURCE.replace("GAIN = 4", "GAIN = 5"))
    forget()
    cli(*command, fails="the code of the network has changed")


@pytest.mark.parametrize(
    "source",
    [
        "f = lambda unroll: V",
        "f = functools.partial(max, V)",
        "def make(weight):\n    return lambda unroll: weight\nf = make(V)",
        "for weight in [V]:\n    def f(unroll, weight=weight): pass",
        "C = {}\nC['w'] = torch.tensor(V)\ndef f(unroll): return [C for _ in unroll]",
        "if True:\n    class f(torch.nn.Module):\n        @torch.no_grad()\n        def forward(self): return V",
        "class Loss(torch.nn.Module):\n    def __init__(self, w): super().__init__(); self.w = w\nf = Loss(V)",
    ],
)
@pytest.mark.parametrize("in_a_file", [True, False])
def test_the_digest_follows_the_code_however_it_is_written(source, in_a_file):
    def digest(value, before=""):
        text = f"import functools, torch\n{before}{source.replace('V', value)}"
        if in_a_file:
            Path("mine.py").write_text(text)
            sys.modules.pop("mine", None)
            return code_digest(importlib.import_module("mine").f)
        names = {"__name__": "notebook"}
        exec(text, names)
        return code_digest(names["f"])

    assert digest("1.5") == digest("1.5", before="other = 3\n") != digest("2.5")


def test_a_subclass_may_fix_an_argument_of_its_base(mine):
    class Narrow(mine().Gru):
        def __init__(self, fovea, size, noisiness=0, **keywords):
            super().__init__(fovea, size, width=2, **keywords)

    assert recipe_for("sim", network=Narrow, noisiness=0.5, **TINY).trainer().network.gru.hidden_size == 2


def test_an_own_objective_is_what_it_learns(cli, mine):
    flags = [*FLAGS[:-1], 80, "--learning-rate", 0.05]
    cli("train", "sim", "--network", "mine:Gru", "--objective", "mine:corner", *flags, "--out", "run")
    inside = look_inside(load_agent("run", network=mine().Gru))
    assert inside.ball is None, "nothing has taught it one"
    assert np.median(inside.gaze, axis=0) == pytest.approx([4, 4], abs=1)  # it starts at (7, 7)


def test_a_sweep_over_its_arguments(cli):
    Path("s.toml").write_text(
        '[grid]\nagent = ["sim"]\nnetwork = ["mine:Gru", "paper"]\nwidth = [3, 4]\n'
        "[train]\nsize = 8\niterations = 2\nprobe = 0\ncompile = false\n[benchmark]\nruns = 2"
    )
    assert "3 runs" in cli("sweep", "s.toml")
    table = pl.read_csv("runs/s/sweep.csv")
    assert table.select("network", "width").rows() == [("mine:Gru", 3), ("mine:Gru", 4), ("paper", None)]
    assert "0 to do" in cli("sweep", "s.toml", "--dry-run")


@pytest.mark.parametrize(
    ("old", "new", "flags", "message"),
    [
        ("", "", ["--network", "mine:Gur"], "cannot load the network"),
        ("", "", ["--network", "mine.py:Gru"], "Leave out the .py"),
        ("", "", ["--network", "gru"], "my_module:MyNetwork"),
        ("", "", ["--network", "mine:corner"], "subclass of"),
        ("", "", ["--objective", "mine:GAIN"], "must be a function"),
        ("", "", ["--objective", "mine:corner", "--lost", 3], "objective is your own"),
        ("", "", ["--device", "meta"], "holds no numbers"),
        ("", "", ["--device", "gpu"], "unknown device"),
        (".square().mean()", "", ["--objective", "mine:corner"], "must return one number"),
        (".square().mean()", ".mean().detach()", ["--objective", "mine:corner"], "has no gradient"),
        ("width: int = 8", "width", [], "width needs a default"),
        ("bias=True", "bias=True, layers=2", [], "layers has the name of a setting"),
        ("super().__init__(fovea, size)", "super().__init__()", [], "must pass on"),
        ("", "", ["--objective", "mine:Gru"], "must be a function"),
        ("        self.head =", "        self.w = torch.rand(3); self.head =", [], "w is random"),
        ("def forward", "def step", [], "needs a method forward"),
        ("Output(gaze, ball, memory, features=hidden[0])", "gaze, ball", [], "not a tuple"),
        ("Output(gaze,", "Output(gaze[:, 0],", [], "gaze must be a tensor of shape (16, 2)"),
    ],
)
def test_mistakes(cli, old, new, flags, message):
    Path("mine.py").write_text(SOURCE.replace(old, new))
    cli("train", "sim", "--network", "mine:Gru", *FLAGS, *flags, fails=message)
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("settings", "message"), [({"width": "wide"}, "width must be a whole"), ({"widht": 3}, "width, dropout")]
)
def test_mistakes_in_python(mine, settings, message):
    with pytest.raises(UserError, match=message):
        recipe_for("sim", network=mine().Gru, **settings)


def test_looking_inside_a_memory_whose_episodes_are_not_first(mine):
    agent = load_agent(train(recipe_for("sim", network=mine().Gru, **TINY), "run", quiet=True), network=mine().Gru)
    inside = look_inside(agent, generate_mazes(2, seed=0, size=8))  # as many episodes as layers
    assert inside.memory.shape == (22, 2, 8)
    assert np.array_equal(inside.memory[:, -1], inside.features)
