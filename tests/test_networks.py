"""The differentiable fovea, the networks, and training by backprop."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from maze_gaze_agents import FoveaLayer, TorchEnv, load_agent
from maze_gaze_env import Fovea, Maze, generate_mazes
from maze_gaze_train import recipe_for, train
from maze_gaze_train.rollout import rollout
from maze_gaze_train.training.backprop.curriculum import last_cells
from maze_gaze_train.training.backprop.unroll import take_turn, unroll

TINY = {"size": 8, "fovea": "released", "steps": 3, "probe": 0, "compile": False}
TINY_FLAGS = ["--size", "8", "--fovea", "released", "--steps", "3", "--probe", "0", "--no-compile", "--threads", "1"]


def unrolled(network, mazes, fovea, steps, gaze_gradient=1.0):
    envs = TorchEnv(len(mazes), fovea=fovea, mazes=mazes)
    obs, _ = envs.reset(seed=0, options={"maze": mazes})
    return unroll(network, envs, obs, steps, gaze_gradient)


@pytest.mark.parametrize("fovea", ["paper", "released"])
def test_the_foveas_gradients(fovea):
    torch.manual_seed(0)
    image, noise = torch.rand(2, 2, 3, 4, 6, dtype=torch.float64)
    gaze = torch.tensor([[1.3, 2.4], [-3.0, 7.5]], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(
        lambda image, gaze: FoveaLayer(fovea)(image, gaze, noise), (image.requires_grad_(), gaze)
    )


@pytest.mark.parametrize("xy", [(2.0, 3.0), (1e6, -1e6)])
def test_the_fovea_is_finite_on_a_pixel_and_far_away(xy):
    gaze = torch.tensor([xy], requires_grad=True)
    seen = FoveaLayer()(torch.ones(1, 3, 5, 9), gaze)
    seen.sum().backward()
    assert seen.isfinite().all() and gaze.grad.isfinite().all()


@pytest.mark.parametrize("name", ["sim", "tracer"])
def test_a_training_unroll_agrees_with_the_environment(name):
    agent, mazes, quiet = load_agent(name, "released"), generate_mazes(6, seed=0), Fovea(5, 0, clear_center=True)
    with torch.no_grad():
        found = unrolled(agent.network, mazes, quiet, steps=11)
    episodes = rollout(agent, mazes, quiet)
    assert found.gaze.transpose(0, 1).numpy() == pytest.approx(episodes.gaze[:, 1:], abs=0.01)
    assert found.ball.transpose(0, 1).numpy() == pytest.approx(episodes.guess, abs=0.01)
    assert np.array_equal(found.true_ball.transpose(0, 1), episodes.ball)


def test_under_sim_the_gaze_head_learns_only_through_the_fovea():
    network, norms = recipe_for("sim", **TINY).trainer().network, []
    for damping in (1.0, 0.0):
        network.zero_grad()
        unrolled(network, generate_mazes(4, 0, size=8), "released", 2, damping).ball[-1].square().sum().backward()
        norms.append(network.gaze[0].weight.grad.norm())
    assert norms[0] > 0 == norms[1]


@pytest.mark.parametrize(
    ("name", "iterations", "share"), [("sim", 250, 0.65), ("hybrid", 250, 0.65), ("tracer", 60, 0.5)]
)
def test_each_objective_learns_the_ball_on_a_tiny_maze(name, iterations, share):
    mazes, errors = generate_mazes(100, seed=9, size=8), []
    for budget in (1, iterations):
        agent = load_agent(train(recipe_for(name, **TINY, iterations=budget), f"run{budget}", quiet=True))
        found = rollout(agent, mazes, agent.fovea)
        errors.append(np.linalg.norm(found.guess[:, 0] - found.ball[:, 0], axis=1).mean())
    assert errors[1] < share * errors[0]


def test_exit_learns_what_only_seeing_the_maze_can_tell():
    mazes, others = generate_mazes(200, seed=9, size=8), generate_mazes(5000, seed=1, size=8)
    pixels, blind_errors = np.indices((15, 15)).reshape(2, -1).T, []
    for maze in mazes:  # the best guess from the entrance alone
        exits = others.paths[(others.paths[:, 0] == maze.entrance).all(1), -1]
        guess = pixels[np.linalg.norm(pixels[:, None] - exits, axis=2).mean(1).argmin()]
        blind_errors.append(np.linalg.norm(guess - maze.exit))
    agent = load_agent(train(recipe_for("exit", **TINY, iterations=1200), "run", quiet=True))
    found = rollout(agent, mazes, agent.fovea)
    assert np.linalg.norm(found.gaze[:, 3] - found.exit, axis=1).mean() < 0.5 * np.mean(blind_errors)


def test_training_goes_on_in_bfloat16_and_without_a_compiler(monkeypatch):
    monkeypatch.setattr("maze_gaze_train.training.backprop.trainer.has_bfloat16", lambda device: True)
    with torch._inductor.config.patch({"cpp.cxx": ("no-such-compiler",), "force_disable_caches": True}):
        trainer = recipe_for("sim", **TINY | {"compile": True, "curriculum": False}).trainer()
    assert trainer.bfloat16 and trainer.take_turn is take_turn
    trainer.step(0, 0)
    assert 0 < trainer.figures()["loss"] < 10


@pytest.mark.parametrize("name", ["hybrid", "exit", "tracer"])
def test_an_updates_gradient_stays_on_the_device(name, monkeypatch):
    """A tensor on `meta` has no values, so reading one raises, as does mixing it with the processor's."""
    monkeypatch.setattr("maze_gaze_train.training.backprop.trainer._device", torch.device)
    ball = {} if name == "exit" else {"turn_cost": 1}
    trainer = recipe_for(name, **TINY, **ball, device="meta", motor_noise=0.1, saccade_cost=1).trainer()
    assert all(weight.grad.is_meta for weight in trainer.learnt.free)


def test_tied_weights_turn_with_the_maze():
    torch.manual_seed(0)
    network, mazes = recipe_for("sim", compile=False).trainer().network, generate_mazes(3, seed=0)

    def turn(xy):
        return torch.stack([xy[..., 1], 38 - xy[..., 0]], -1)

    turned = [Maze(np.rot90(maze.image), turn(torch.tensor(maze.path)).numpy()) for maze in mazes]
    with torch.no_grad():
        a, b = (unrolled(network, each, Fovea(noise=0), steps=3) for each in (mazes, turned))
    assert (a.gaze - 19).abs().max() > 0.01
    torch.testing.assert_close((turn(a.gaze), turn(a.ball)), (b.gaze, b.ball), atol=1e-3, rtol=0)


def test_a_maze_entered_near_its_exit_is_still_a_maze():
    mazes = generate_mazes(5, seed=0)
    short = last_cells(mazes, np.array([3, 4, 5, 6, 99]))
    assert short.lengths.tolist() == [4, 5, 6, 7, mazes.lengths[-1]]
    for maze, whole in zip(short, mazes, strict=True):
        assert (Maze(maze.image, maze.path).exit == whole.exit).all()  # raises unless it is walled in behind


def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(cli):
    command = ["train", "sim", *TINY_FLAGS, "--iterations", "150", "--checkpoint-seconds", "0.2"]
    with subprocess.Popen([sys.executable, "-m", "maze_gaze_train", *command, "--out", "broken"]) as process:
        while not Path("broken/checkpoint.pt").exists() and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    assert not Path("broken/agent.json").exists()
    cli(*command, "--out", "broken")
    cli(*command, "--out", "whole")
    torch.testing.assert_close(
        *(load_file(f"{run}/weights.safetensors") for run in ("broken", "whole")), rtol=0, atol=0
    )
    cli(*command, "--seed", 1, "--out", "whole", fails="seed was 0")


def test_a_diverged_run_stops_and_keeps_its_last_good_checkpoint(cli):
    flags = ["--recipe", "paper", "--learning-rate", 1e6, "--checkpoint-seconds", 0, "--out", "run"]
    cli("train", "sim", *TINY_FLAGS, *flags, fails="diverged")
    weights = torch.load("run/checkpoint.pt", weights_only=True)["trainer"]["free"]
    assert all(value.isfinite().all() for value in weights.values())
    assert not Path("run/agent.json").exists()


def test_settings_come_from_toml_and_flags_win(cli):
    Path("c.toml").write_text('recipe = "paper"\nlearning-rate = 0.002\nminutes = 0.01\nseed = 4\n')
    cli("train", "hybrid", *TINY_FLAGS, "--config", "c.toml", "--seed", 5, "--probe", 4)
    card = json.loads(Path("runs/hybrid-released-5/agent.json").read_text())
    assert [card["settings"][key] for key in ("optimizer", "learning_rate", "batch")] == ["adam", 0.002, 16]
    assert 0 < card["spent"]["iterations"] < card["settings"]["iterations"]
    assert b"scanpaths" in next(Path("runs/hybrid-released-5/tensorboard").iterdir()).read_bytes()
    for text, message in [
        ("bach = 3", "unknown setting for sim 'bach'"),
        ('batch = "many"', "batch must be a whole number"),
        ("batch =", "not valid TOML"),
    ]:
        Path("c.toml").write_text(text)
        cli("train", "sim", "--config", "c.toml", fails=message)


def test_refusals(cli):
    cli("train", "exit", "--init", "sim", fails="shown the path")
    cli("train", "simm", fails="unknown agent to train")
    Path("mine").mkdir(), Path("mine/notes.txt").touch()
    cli("train", "sim", "--out", "mine", fails="already exists")
    assert not Path("runs").exists()


def test_a_tracer_that_is_sure_and_wrong_still_learns():
    """The weights are those of this fovea's seed 3, as it first meets large mazes."""
    trainer = recipe_for("tracer", tau=13, noise=0.05, curriculum=False, steps=5, first_size=None).trainer()
    trainer.network.load_state_dict(load_file(Path(__file__).with_name("overconfident_tracer.safetensors")))
    trainer._backward(trainer.curriculum.lesson(0, np.random.default_rng(0)), progress=0, seed=0)
    assert not trainer.learnt.gradients_are_finite(), "this case no longer overflows float32"
    trainer.step(0, 0)
    assert trainer.learnt.gradients_are_finite() and trainer.network.turns.grad.any()
