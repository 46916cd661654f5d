"""Li et al.'s own figures, from their own data."""

import itertools
import json
from collections import Counter, defaultdict

import numpy as np
import pytest
from more_itertools import map_reduce

from maze_gaze_agents import load_agent
from maze_gaze_env import Field, Fovea
from maze_gaze_env.datasets import is_test_maze, li2022, load_humans
from maze_gaze_env.scanpaths import metrics
from maze_gaze_env.scanpaths.detection import Detector
from maze_gaze_train import benchmark
from maze_gaze_train.rollout import rollout

pytestmark = pytest.mark.usefixtures("real_data")


@pytest.fixture
def expected(reference):
    return json.loads((reference / "li2022/expected.json").read_text())


def test_stimuli(expected):
    mazes, first = li2022.stimuli(), expected["stimulus_1"]
    assert (mazes[0].entrance.tolist(), mazes[0].exit.tolist()) == (first["entrance"], first["exit"])
    assert mazes[0].image.sum() == first["open_pixels"]
    assert ["".join(map(str, line)) for line in (mazes[0].image[1], mazes[0].image[:, 1])] == [
        first["row_1"],
        first["column_1"],
    ]
    assert [is_test_maze(maze) for maze in mazes] == [False, False, False, True] * 50


def test_fixations_and_metrics(expected):
    trials = {f"{s.trial.subject}/{s.trial.stimulus}": s.trial for s in load_humans("li2022").maze_trials}
    assert Counter(trial.subject for trial in trials.values()) == expected["usable_trials"]
    assert Counter(trial.subject for trial in trials.values() for _ in trial.xy) == expected["fixations_after_cleaning"]
    for name, xy in expected["cleaned_fixations"].items():
        assert trials[name].xy == pytest.approx(np.array(xy), abs=1e-3)
    for pair in expected["pair_metrics"]:
        a, b = trials[pair["a"]].xy, trials[pair["b"]].xy
        assert metrics.nearest_neighbor(a, b) == pytest.approx(pair["nearest_neighbor"], abs=1e-3)
        assert metrics.area(a, b) == pytest.approx(pair["area"], abs=1e-2)


@pytest.mark.parametrize("name", li2022.OBJECTIVES)
def test_the_authors_networks_without_noise(expected, name):
    episodes = rollout(load_agent(f"li2022-{name}"), li2022.stimuli()[:3], Fovea(tau=5, noise=0))
    for i, steps in enumerate(expected["noise_free_first_4_steps"][name].values()):
        assert episodes.gaze[i, 1:5] == pytest.approx(np.array(steps["gaze"]), abs=1e-3)
        if "ball" in steps:
            assert episodes.guess[i, :4] == pytest.approx(np.array(steps["ball"]), abs=1e-3)


def test_the_benchmark(expected):
    results = benchmark(["li2022-exit", "li2022-sim", "li2022-hybrid", "path-follower"], humans="li2022")
    means = {
        name: {score: v["mean"] for score, v in row.items()}
        for name, row in (results["agents"] | results["references"]).items()
    }
    assert results["settings"]["fovea"] == "released"
    for name, scores in expected["released_models_on_the_task"].items():
        for score, value in (scores | expected["distance_to_these_10_subjects"][name]).items():
            tolerance = {"abs": 0.05} if score in ("success", "reached") else {"rel": 0.03}
            assert means[f"li2022-{name}"][score] == pytest.approx(value, **tolerance)
    for name, energy in {"li2022-sim": 4.7, "li2022-hybrid": 7.6, "li2022-exit": 7.6, "path-follower": 4.9}.items():
        assert means[name]["energy_distance"] == pytest.approx(energy, rel=0.05)
    assert means["li2022-sim"]["bits"] == pytest.approx(3.7, abs=0.1)


def test_a_noisy_walk_along_the_path_has_a_good_energy_distance_and_does_not_lead():
    class NoisyWalker:
        privileged = True

        def reset(self, n, seed=None, mazes=None):
            self.paths, self.rng, self.cell = mazes.paths, np.random.default_rng(seed), np.zeros(n)

        def act(self, obs):
            self.cell += self.rng.uniform(2, 7, len(self.cell))
            on_path = self.paths[range(len(self.cell)), self.cell.astype(int).clip(max=self.paths.shape[1] - 1)]
            return Field().to_action(on_path + self.rng.normal(0, 2, on_path.shape))

    results = benchmark({"walker": NoisyWalker()}, humans="li2022", fovea="released", test_only=True)
    walker = results["agents"]["walker"]
    assert walker["energy_distance"]["mean"] < 1.5 and walker["judge"]["low"] > 0.7
    assert walker["bits"]["mean"] < results["references"]["inter-subject baseline"]["bits"]["mean"]


def test_distances_between_subjects(expected, likeness):
    """The expected values pair trials of one stimulus file. The benchmark pairs all trials of one maze."""
    humans = load_humans("li2022")

    def mean_over_pairs(score, key):
        distances = defaultdict(list)
        for maze_trials in map_reduce(humans.maze_trials, key).values():
            for a, b in itertools.combinations([maze_trial.trial for maze_trial in maze_trials], 2):
                if a.subject != b.subject:
                    distances[frozenset([a.subject, b.subject])].append(getattr(metrics, score)(a.xy, b.xy))
        return np.mean([np.mean(own) for own in distances.values()])

    scores = likeness(humans)
    for score, value in expected["distance_to_these_10_subjects"]["between subjects"].items():
        assert mean_over_pairs(score, lambda maze_trial: maze_trial.trial.stimulus) == pytest.approx(value, rel=0.002)
        assert scores[score] == pytest.approx(mean_over_pairs(score, lambda maze_trial: maze_trial.maze))


def test_fixed_scanpaths(expected, likeness):
    humans = load_humans("li2022")
    scores = {}
    for name, draw in {
        "every cell": lambda m: m.path.astype(float),
        "straight line": lambda m: np.linspace(m.entrance, m.exit, 7),
    }.items():
        scores[name] = likeness(humans, [[draw(maze)] * 2 for maze in humans.mazes])
        for score, value in expected["distance_to_these_10_subjects"][name].items():
            assert scores[name][score] == pytest.approx(value, rel=0.003)
    assert scores["every cell"]["energy_distance"] == pytest.approx(27.0, rel=0.05)


def test_the_traces_can_be_detected_again():
    again = li2022.load(Detector(threshold=30))
    assert again.detector["threshold"] == 30
    assert next(iter(again)).xy[0] == pytest.approx(next(iter(li2022.load())).xy[0], abs=0.1)
    assert len(again.fixations) == pytest.approx(len(li2022.load().fixations), rel=0.1)
