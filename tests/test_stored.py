"""Files saved by each release still open. `stored/` holds one of each kind, from simulated data. Never edit them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from maze_gaze_agents import load_agent
from maze_gaze_agents.core.storage import is_finished
from maze_gaze_agents.registry import card_of
from maze_gaze_agents.scenewalk.storage import load_fits
from maze_gaze_env import Fovea, generate_mazes, load_mazes, read_scanpaths
from maze_gaze_env.datasets import load_humans
from maze_gaze_env.play import Block
from maze_gaze_env.trackers.manifest import read_manifest
from maze_gaze_train import recipe_for, train
from maze_gaze_train.rollout import rollout
from maze_gaze_train.scoring.results import read_results
from maze_gaze_train.sweeps.plan import read_plan

STORED = Path(__file__).with_name("stored")
RUNS = sorted(STORED.glob("*/runs/*"))


@pytest.fixture(params=sorted(STORED.iterdir()), ids=lambda folder: folder.name)
def stored(request):
    return request.param


def test_mazes_scanpaths_and_manifest(stored):
    mazes, scanpaths = load_mazes(stored / "mazes.json"), read_scanpaths(stored / "fixations.csv")
    assert mazes == list(scanpaths.mazes.values()) == list(read_manifest(stored).mazes.values())
    assert (scanpaths.subjects, len(scanpaths), scanpaths.screen.width_cm) == (["=A", "B"], 4, 53)
    assert next(iter(scanpaths)).xy[1].tolist() == [10.45, 6.07]


def test_version_1_of_scanpaths_has_a_scale_only_if_it_had_no_screen():
    assert read_scanpaths(STORED / "0.2.0/fixations.csv").maze_px_per_degree is None
    assert read_scanpaths(STORED / "0.2.0/people.csv").maze_px_per_degree == 39 / 14


def test_results_and_fits(stored):
    saved = json.loads((stored / "results.json").read_text())["agents"]["random"]
    assert {
        score: vars(found) for score, found in read_results(stored / "results.json").agents["random"].items()
    } == saved
    zeta = {"0.1.0": 0.005627, "0.2.0": 0.04768}[stored.name]
    assert load_fits(stored / "scenewalk.json", ["B"])[1]["B"].zeta == pytest.approx(zeta, rel=1e-3)


def test_a_finished_checkpoint_gives_its_weights_again():
    run = STORED / "0.1.0/run"
    assert load_agent(run).network.field.size == 8
    shutil.copytree(run, "run", ignore=shutil.ignore_patterns("agent.json", "*.safetensors"))
    train(recipe_for("tracer", size=8, steps=2, iterations=3, probe=0, batch=2, optimizer="adam"), "run", quiet=True)
    resumed, saved = load_file("run/weights.safetensors"), load_file(run / "weights.safetensors")
    assert all((resumed[name] == weight).all() for name, weight in saved.items())


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_a_run_looks_where_it_did(run):
    agent, mazes = load_agent(run), generate_mazes(2, seed=3, size=8)
    expected = json.loads((run.parents[1] / "gazes.json").read_text())[run.name]
    assert rollout(agent, mazes, agent.fovea or Fovea(), saccades=3).gaze == pytest.approx(np.array(expected), abs=0.01)


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_an_unfinished_run_goes_on(run, capsys, monkeypatch):
    """Each checkpoint is from two updates of three, and the weights beside it from all three, made in float32."""
    monkeypatch.setattr("maze_gaze_train.training.backprop.trainer.has_bfloat16", lambda device: False)
    shutil.copytree(run, "run", ignore=shutil.ignore_patterns("agent.json", "*.safetensors", "curve.json"))
    for file in run.parents[1].glob("people.*"):
        shutil.copy(file, ".")
    settings = json.loads((run / "run.json").read_text())["settings"]
    settings.pop("miss_penalty", None)  # as the changelog says
    train(recipe_for(settings.pop("name"), **settings), "run", quiet=True)
    assert "resuming from iteration 2" in capsys.readouterr().out
    spent, unbroken = (card_of(folder).spent for folder in (Path("run"), run))
    assert spent.iterations == 3
    if run.name == "scenewalk":  # its third update is now a pass over all the trials, and was over two
        assert spent.glimpses > unbroken.glimpses
    else:
        assert spent.glimpses == unbroken.glimpses
    if run.name in ("sim", "tracer"):  # RL starts new episodes, and a fit now has merged durations
        resumed = load_file("run/weights.safetensors")
        for name, weight in load_file(run / "weights.safetensors").items():
            assert resumed[name] == pytest.approx(weight, abs=1e-5)


def test_a_sweep_keeps_its_runs():
    for file in ("sweep.toml", "same.toml"):
        text = (STORED / "0.2.0/sweep.toml").read_text()
        Path(file).write_text(text.replace("[8]", "[8.0]") if file == "same.toml" else text)
        (run,) = read_plan(Path(file), STORED / "0.2.0/sweep").runs
        assert run.folder.name == "tracer-seed0-ec81b975" and is_finished(run.folder)


def test_a_block_goes_on():
    shutil.copytree(STORED / "0.2.0/sessions", "sessions")
    block = Block(list(generate_mazes(2, seed=3, size=8)), "S1")
    block.record(block.done[0], {"name": "clicks"})
    assert block.finished and len(load_humans("sessions")) == 2
