"""Shared fixtures. No test touches the user's own MAZE_GAZE_HOME, and none needs the reference data."""

import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from maze_gaze_env import Maze, MazeSet, Scanpaths, generate_mazes
from maze_gaze_env.datasets import li2022
from maze_gaze_env.scanpaths import Trial
from maze_gaze_train.cli import main
from maze_gaze_train.rollout import rollout
from maze_gaze_train.scoring.conditions import Conditions
from maze_gaze_train.scoring.results import Row
from maze_gaze_train.scoring.score import Kind
from maze_gaze_train.scoring.scorer import ScorerWithPeople, task_values
from maze_gaze_train.scoring.tables import Fixations, Tables

settings.register_profile(
    "quick", max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.setenv("MAZE_GAZE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("COLUMNS", "160")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def reference():
    folder = ROOT / os.environ.get("MAZE_GAZE_REFERENCE", "../shared")
    if not (folder / "li2022").is_dir():
        pytest.skip(f"no reference data in {folder}: set MAZE_GAZE_REFERENCE")
    return folder.resolve()


@pytest.fixture(scope="session")
def li2022_home(reference, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAZE_GAZE_HOME", str(home))
        li2022.add(next((reference / "li2022").glob("*.tar.gz")))
    return home


@pytest.fixture
def real_data(li2022_home, isolated, monkeypatch):
    monkeypatch.setenv("MAZE_GAZE_HOME", str(li2022_home))


@pytest.fixture
def toy_maze():
    """In from the top, down two cells, and out to the right."""
    rows = ["##.####", "##.####", "##.####", "##.####", "##.....", "#######", "#######"]
    return Maze([[c == "." for c in row] for row in rows], [(2, 0), (2, 2), (2, 4), (4, 4), (6, 4)])


@pytest.fixture(scope="session")
def simulated_people():
    """Four simulated subjects who follow the path, each with an offset and a stride, twice on 16 mazes."""
    rng, mazes, trials = np.random.default_rng(0), generate_mazes(16, seed=4), []
    for s in range(4):
        offset = rng.normal(0, 0.7, 2)
        for k, maze in enumerate([*mazes, *mazes]):
            cells = np.r_[0, np.cumsum(rng.integers(2, 5, 40) + s % 2)]
            xy = maze.path[[*cells[cells < len(maze.path) - 1], -1]] + offset
            seconds = rng.lognormal(-1.4, 0.3, len(xy))
            trials.append(
                Trial(
                    f"P{s}",
                    str(k),
                    f"m{k % 16}",
                    xy + rng.normal(0, 0.8, xy.shape),
                    seconds.cumsum() - seconds,
                    seconds,
                )
            )
    return Scanpaths.from_trials(trials, device="simulated", mazes={f"m{i}": maze for i, maze in enumerate(mazes)})


@pytest.fixture
def task_scores():
    """Each episode's, through the benchmark's own functions."""

    def score(agent, mazes, fovea, saccades=None):
        return task_values(rollout(agent, mazes, fovea, saccades=saccades), MazeSet.of(mazes))

    return score


@pytest.fixture
def likeness():
    """The means of the scores against `people`, for scanpaths [maze][run]; or without those, between people."""

    def score(people, runs=None, metrics=()):
        mazes = MazeSet.of(people.mazes)
        conditions = Conditions("paper", seed=0, runs=len(runs[0]) if runs else 2, saccades=11, resamples=1000)
        scorer = ScorerWithPeople(people, people, conditions, metrics, blind=None)
        own = scorer.people
        if runs:
            own = Fixations.of_scanpaths([xy for on_maze in runs for xy in on_maze], scorer.maze_of_run, mazes)
            own = Fixations(own.table.with_columns(kept=True))  # as they are given, not cleaned
        row = scorer.scored(Row(), Tables(mazes, own, scorer.people), [Kind.LIKENESS, Kind.PAIRWISE])
        return {name: estimate.mean for name, estimate in row.scores.items()}

    return score


@pytest.fixture
def cli(capsys):
    """Run `maze-gaze` and return what it printed. With `fails`, it must print one line that holds that text."""

    def run(*args, fails=None):
        capsys.readouterr()
        status = main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        if fails is None:
            assert status == 0, out + err
        else:
            assert status == 1
            assert fails in err.strip().splitlines()[-1]
            assert "Traceback" not in err
        return out

    return run
