"""Minari data sets, which load and replay."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from maze_gaze_env.datasets import load_humans
from maze_gaze_env.scanpaths import write_scanpaths

minari = pytest.importorskip("minari")


@pytest.fixture(autouse=True)
def datasets(isolated, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("datasets").absolute()))


def replayed(name):
    """Each episode with its metadata, once a recovered environment has given the same."""
    dataset = minari.load_dataset(name)
    env = dataset.recover_environment()
    found = list(zip(dataset, dataset.storage.get_episode_metadata(dataset.episode_indices), strict=True))
    for episode, about in found:
        observations = [env.reset(seed=about["seed"], options=about["options"])[0]]
        for action, reward, terminated in zip(episode.actions, episode.rewards, episode.terminations, strict=True):
            assert action in dataset.action_space
            obs, *outcome = env.step(action)
            assert outcome[:2] == [reward, terminated]
            observations.append(obs)
        stacked = {name: np.array([obs[name] for obs in observations]) for name in observations[0]}
        assert data_equivalence(stacked, episode.observations, exact=True)
        assert episode.terminations[-1] != episode.truncations[-1]
    assert name in minari.list_local_datasets()
    return found


@pytest.mark.parametrize("flags", [["--fovea", "released", "--reward", "sparse"], ["--env", "MazeGaze-Branching-v0"]])
def test_an_agents_episodes(cli, flags, monkeypatch):
    monkeypatch.setattr("maze_gaze_train.offline.episodes._PIXELS_AT_ONCE", 60_000)
    cli("export", "--agent", "ideal-observer", "--episodes", 8, *flags)
    found = replayed("maze-gaze/ideal-observer-v0")
    assert len({about["maze"] for _, about in found}) == 8
    assert np.mean([episode.infos["is_success"][-1] for episode, _ in found]) > 0.7
    cli("export", "--agent", "ideal-observer", fails="already holds a data set")


def test_peoples_trials_and_their_clone(cli, simulated_people, monkeypatch, capsys):
    write_scanpaths(simulated_people, "my lab.csv")
    cli("export", "--humans", "my lab.csv", "--fovea", "released")
    maze_trials = [each for each in load_humans(simulated_people).maze_trials if len(each.trial.xy) > 1]
    for (episode, about), maze_trial in zip(replayed("maze-gaze/my-lab-v0"), maze_trials, strict=True):
        assert episode.infos["gaze"] == pytest.approx(maze_trial.trial.xy, abs=1e-3)
        assert episode.infos["duration_s"] == pytest.approx(maze_trial.trial.duration_s, abs=1e-3)
        assert (about["subject"], about["maze"]) == (maze_trial.trial.subject, maze_trial.maze.digest)

    monkeypatch.setattr(sys, "argv", ["", "maze-gaze/my-lab-v0", "3"])
    runpy.run_path(f"{Path(__file__).parents[1]}/examples/behaviour_cloning.py")
    assert "the clone is" in capsys.readouterr().out


def test_an_agent_that_fails_leaves_no_data_set(cli):
    cli("export", "--agent", "sim", "--env", "MazeGaze-Large-v0", "--out", "mine", fails="for mazes of 20 cells")
    assert not [file for file in Path("mine").rglob("*") if file.is_file()]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "either --humans or --agent"),
        (["--agent", "random", "--name", "../up-v0"], "has the form"),
        (["--agent", "random", "--episodes", 0], "episodes must be"),
        (["--humans", "li2022", "--episodes", 3], "are for an agent"),
    ],
)
def test_mistakes(cli, flags, message):
    cli("export", *flags, fails=message)
