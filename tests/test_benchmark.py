import itertools
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from maze_gaze_agents import load_agent
from maze_gaze_agents.core.places import NextPlace
from maze_gaze_env import Field, Scanpaths, generate_mazes
from maze_gaze_env.datasets import is_test_maze, load_humans
from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.scanpaths.metrics import rms_distances
from maze_gaze_train import benchmark
from maze_gaze_train.scoring.behaviour import corner_depths
from maze_gaze_train.scoring.bootstrap import Estimate, Interval, estimate
from maze_gaze_train.scoring.score import Average, Values


class Starer:
    """Stays put, and expects people to stay near."""

    def __init__(self, bonus=0.0):
        self.bonus = bonus

    def reset(self, n, seed=None):
        pass

    def act(self, obs):
        self.gaze = Field().to_pixels(obs["gaze"])
        return obs["gaze"]

    def priority(self):
        x, y = (np.arange(-9, 48) - self.gaze[:, :, None]).transpose(1, 0, 2)
        return -np.hypot(x[:, None], y[:, :, None]) / 4 + self.bonus


class Crasher(Starer):
    def act(self, obs):
        raise RuntimeError("<b>boom</b>")


def test_every_cell_wins_nearest_neighbor_and_loses_energy_distance(simulated_people, likeness):
    humans = load_humans(simulated_people)
    people, cheat = likeness(humans), likeness(humans, [[maze.path] * 2 for maze in humans.mazes])
    assert cheat["nearest_neighbor"] < people["nearest_neighbor"]
    assert cheat["energy_distance"] > 10
    assert people["energy_distance"] == pytest.approx(0, abs=0.05)


def test_energy_distance_by_its_definition(simulated_people, likeness):
    humans, rng, terms = load_humans(simulated_people), np.random.default_rng(0), []
    runs = [[rng.uniform(0, 38, (k, 2)) for k in (1, 5, 14)] for _ in humans.mazes]
    for maze, own in zip(humans.mazes, runs, strict=True):
        trials = [s.trial for s in humans.maze_trials if s.maze == maze]
        pairs = [
            itertools.product(own, [t.xy for t in trials]),
            itertools.combinations(own, 2),
            [(a.xy, b.xy) for a, b in itertools.combinations(trials, 2) if a.subject != b.subject],
        ]
        terms.append([np.mean([rms_distances([a], [b]) for a, b in group]) for group in pairs])
    assert likeness(humans, runs)["energy_distance"] == pytest.approx(np.mean(terms, 0) @ [2, -1, -1])
    assert rms_distances([np.array([(0, 0)])], [np.array([(0, 0)] * 9 + [(0, 4)] * 9)]) == pytest.approx(2)


def test_an_interval_holds_the_middle_95_percent():
    assert Estimate(np.r_[500.0, np.arange(1001)]).interval == Interval(500, 25, 975)


@pytest.mark.parametrize(("subject_sd", "maze_sd"), [(1, 0), (0, 1), (1, 1)])
@pytest.mark.parametrize("average", [Average.POOLED, Average.BY_SUBJECT, Average.BY_MAZE])
def test_intervals_cover_the_truth_for_simulated_subjects(subject_sd, maze_sd, average):
    """200 studies of 20 subjects on 30 mazes. Three standard errors of a 95% coverage are 0.05."""
    rng, (subjects, mazes), covered = np.random.default_rng(0), np.indices((20, 30)).reshape(2, -1), []
    for study in range(200):
        values = rng.normal(0, subject_sd, 20)[subjects] + rng.normal(0, maze_sd, 30)[mazes] + rng.normal(0, 0.5, 600)
        table = pl.DataFrame({"subject": subjects, "maze": mazes, "value": values})
        interval = estimate(Values([table], average), mazes=30, subjects=20, seed=study).interval
        covered.append(interval.low < 0 < interval.high)
    assert 0.9 <= np.mean(covered) <= 0.99


def people_who_go(route_of, subjects="ABCD", stimulus_of=lambda subject, k: f"m{k}"):
    """Each subject twice on each of 16 mazes. `route_of(subject's number, maze)` gives the fixations."""
    trials, mazes = [], {}
    for (s, subject), (k, maze), repeat in itertools.product(
        enumerate(subjects), enumerate(generate_mazes(16, 4)), "ab"
    ):
        xy = np.array(route_of(s, maze), float)
        mazes[stimulus_of(subject, k)] = maze
        trials.append(Trial(subject, f"{k}{repeat}", stimulus_of(subject, k), xy, *np.full((2, len(xy)), np.nan)))
    return Scanpaths.from_trials(trials, device="simulated", mazes=mazes)


def other_people(people, **options):
    return benchmark(["center"], humans=people, runs=2, **options)["references"]["other people"]


def test_subjects_who_differ_widen_a_benchmarks_interval():
    people = people_who_go(lambda s, maze: [(19, 19 + 3 * s)])
    distance = benchmark(["center"], humans=people, runs=2, references=False)["agents"]["center"]["nearest_neighbor"]
    assert distance["high"] - distance["low"] > 3, "mazes alone would give about 1"


def test_other_people_are_never_predicted_from_their_own_data():
    def bits(route_of):
        references = benchmark(["center"], humans=people_who_go(route_of), runs=2)["references"]
        return references["inter-subject baseline"]["bits"]["mean"]

    corners = [(10, 10), (28, 10), (10, 28), (28, 28)]
    assert bits(lambda s, maze: [(19, 19), corners[0]]) > 8
    assert bits(lambda s, maze: [(19, 19), corners[s]]) < 0


def test_other_people_are_paired_by_maze_whatever_it_is_called():
    def route(s, maze):
        return maze.path[[0, 4]] + [s / 4, 0]

    own_names = people_who_go(route, stimulus_of=lambda subject, k: f"{subject}{k}")
    assert other_people(own_names) == other_people(people_who_go(route))


def test_a_cut_corner_counts_as_positive(toy_maze):
    def cutting(*fixations):
        return corner_depths(toy_maze, np.array(fixations, float)).item()

    assert cutting((2, 0), (6, 4)) == pytest.approx(8**0.5), "straight across the inside of the bend"
    assert cutting((2, 0), (2, 4), (6, 4)) == 0
    assert cutting((-1, 3), (3, 7)) == pytest.approx(-(2**0.5)), "round the outside"


def test_scores_suit_the_size_of_the_maze(likeness):
    maze = generate_mazes(1, seed=0, size=40)[0]
    xy = np.column_stack([np.arange(23) * 2.0 + 16, 30 + np.sin(np.arange(23))])
    trials = [Trial(subject, "1", "m", xy, *np.full((2, 23), np.nan)) for subject in "AB"]
    people = load_humans(Scanpaths.from_trials(trials, mazes={"m": maze}))
    shifted = likeness(people, [[xy + np.array([0, 10])] * 2], ["multimatch"])
    assert shifted["multimatch"] == pytest.approx(10 / np.hypot(79, 79) / 4)
    cut_short = likeness(people, [[xy[:12]] * 2])
    assert cut_short["energy_distance"] > 10, "the second half of a long episode counts too"


def test_bits_by_hand():
    priority = np.full((4, 57, 57), -np.inf)
    priority[:, 10 + 9, [3 + 9, 4 + 9]] = 7
    place = NextPlace(priority, np.full((4, 2), 30.2), Field())
    found = place.bits(np.array([(3.4, 9.6), (10, 3), (47.6, 0), (-9.4, 0)]))
    assert found == pytest.approx([np.log2((57**2 - np.pi * 1.5**2) / 2), -1000, np.nan, -1000], abs=1e-4, nan_ok=True)


def test_an_inflated_priority_gains_nothing_and_a_crash_costs_no_other_row(simulated_people):
    agents = {
        "plain": Starer(),
        "inflated": Starer(1e6),
        "infinite": Starer(np.inf),
        "crash": Crasher(),
        "random": "random",
    }
    rows = benchmark(agents, humans=simulated_people, runs=2, references=False)["agents"]
    assert rows["inflated"]["bits"] == pytest.approx(rows["plain"]["bits"], abs=1e-6)
    assert rows["plain"]["bits"]["low"] > 1
    assert rows["random"]["bits"]["mean"] == pytest.approx(0, abs=1e-9)
    assert "+∞" in rows["infinite"]["error"] and "boom" in rows["crash"]["error"]


def test_a_fitted_agent_is_never_ranked_on_its_own_mazes(simulated_people):
    mazes, fitted = list(simulated_people.mazes.values()), Starer()
    tests = [maze.digest for maze in mazes if is_test_maze(maze)]
    assert benchmark({"a": Starer()}, humans=simulated_people, runs=2, references=False)["data"]["mazes"] == 16
    fitted.fitted_on = {tests[0]}
    results = benchmark({"a": Starer(), "b": fitted}, humans=simulated_people, runs=2, references=False)
    assert results["data"]["maze_digests"] == tests[1:]
    assert all(row["low"] == row["high"] == 0 for row in results["differences"]), "differences are paired"


def test_the_fovea_is_shared_or_asked_for():
    released, paper = load_agent("sim", "released"), load_agent("sim", "paper")
    few = {"mazes": generate_mazes(3, seed=0), "runs": 2}
    assert benchmark(["sim", "random"], **few)["settings"]["fovea"] == "paper"
    assert benchmark({"a": released, "b": "tracer"}, **few)["settings"]["fovea"] == "released"
    with pytest.raises(ValueError, match="different foveas"):
        benchmark({"a": released, "b": paper}, **few)
    assert benchmark({"a": released, "b": paper}, fovea="paper", **few)["marks"] == {"a": ["other_fovea"], "b": []}


def test_the_command_without_people(cli):
    out = cli("benchmark", "--agents", "random", "path-follower", "--runs", 2)
    assert "data add li2022" in out and "path-follower *" in out
    first = Path("results/results.json").read_text()
    assert json.loads(first)["agents"]["path-follower"]["ball_error"] == {"mean": 0, "low": 0, "high": 0}
    cli("benchmark", "--agents", "center", "--runs", 2)
    assert Path("results/results.json").read_text() == first and Path("results-2/report.html").exists()
    cli("benchmark", "--agents", "center", "--out", "results", fails="already exists")
    cli("benchmark", "--agents", "nobody", fails="unknown agent 'nobody'")
    cli("benchmark", "--agents", "no_module:make", fails="No module named")
