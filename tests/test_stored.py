"""Files saved by each release still open. `stored/` holds one of each kind, from simulated data. Never edit them."""

import shutil
from pathlib import Path

import pytest
from safetensors.numpy import load_file

from maze_gaze_agents import load_agent
from maze_gaze_agents.scenewalk.storage import load_fits
from maze_gaze_env import load_mazes, read_scanpaths
from maze_gaze_env.trackers.manifest import read_manifest
from maze_gaze_train import recipe_for, train
from maze_gaze_train.results import read_results


@pytest.fixture(params=sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda folder: folder.name)
def stored(request):
    return request.param


def test_mazes_scanpaths_and_manifest(stored):
    mazes, scanpaths = load_mazes(stored / "mazes.json"), read_scanpaths(stored / "fixations.csv")
    assert mazes == list(scanpaths.mazes.values()) == list(read_manifest(stored).mazes.values())
    assert (scanpaths.subjects, len(scanpaths), scanpaths.screen.width_cm) == (["=A", "B"], 4, 53)
    assert next(iter(scanpaths)).xy[1].tolist() == [10.45, 6.07]


def test_results_and_fits(stored):
    assert set(read_results(stored / "results.json")["agents"]["random"]["success"]) == {"mean", "low", "high"}
    assert load_fits(stored / "scenewalk.json", ["B"])[1]["B"].zeta == pytest.approx(0.005627, rel=1e-3)


def test_a_run_loads_and_its_checkpoint_resumes(stored):
    assert load_agent(stored / "run").network.field.size == 8
    shutil.copytree(stored / "run", "run", ignore=shutil.ignore_patterns("agent.json", "*.safetensors"))
    train(recipe_for("tracer", size=8, steps=2, iterations=3, probe=0, batch=2, optimizer="adam"), "run", quiet=True)
    resumed, saved = load_file("run/weights.safetensors"), load_file(stored / "run/weights.safetensors")
    assert all((resumed[name] == weight).all() for name, weight in saved.items())
