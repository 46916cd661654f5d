"""`fit`, on subjects who are simulated from the model itself, so that the truth is known."""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

from maze_gaze_agents import Belief, BelievedPath, Mixture, Model, ModelAgent, Parameter, load_agent
from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_agents.core.places import NextPlace
from maze_gaze_agents.observers.paths import mean_position
from maze_gaze_agents.observers.visits import maps_by_hop
from maze_gaze_agents.people.simulation import Simulation
from maze_gaze_env import Field, MazeSet, Scanpaths, generate_mazes
from maze_gaze_env.datasets import is_test_maze, load_humans
from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.scanpaths.storage import write_scanpaths
from maze_gaze_env.task.fovea import FOVEAS
from maze_gaze_train import benchmark, fit
from maze_gaze_train.modelling.likelihood import terms
from maze_gaze_train.modelling.trials import Perceived
from maze_gaze_train.rollout import PAPERS_MOTION, Viewing, replay, steps

EXAMPLE = Path(__file__).parents[1] / "examples/my_model.py"
RELEASED = FOVEAS["released"]


class Ahead(Model):
    step = Parameter(4, 1, 12, "cells")
    width = Parameter(3, 0.5, 10, "px")

    def priority(self, now):
        aim = now.path.at(now.path.nearest(now.gaze) + self.step)
        return -now.squared_distances(aim) / (2 * self.width**2)


class InTorch(Ahead):
    uses_torch = True


def subjects_like(model, by_subject, mazes, saccades=8):
    """Each on every maze, until the model stops."""
    trials = []
    for seed, (subject, values) in enumerate(by_subject.items()):
        agent = ModelAgent(model, RELEASED, values)
        viewing = Viewing(Adapter(agent), MazeSet.of(mazes), RELEASED, seed, saccades, PAPERS_MOTION)
        moments = [(step.env.dynamics.gaze, agent.duration, agent.stopped.copy()) for step in viewing.steps()]
        for number, (xy, seconds, stopped) in enumerate(
            zip(*(np.stack(part, 1) for part in zip(*moments, strict=True)), strict=True)
        ):
            trial = Trial(subject, str(number), f"m{number}", xy, seconds.cumsum() - seconds, seconds)
            trials.append(trial.take(range(min((~stopped).sum() + 1, saccades))))
    return Scanpaths.from_trials(trials, device="simulated", mazes={f"m{i}": maze for i, maze in enumerate(mazes)})


@pytest.fixture(scope="module")
def people():
    truth = {"slow": {"step": 3.5, "width": 1.5}, "quick": {"step": 6.5, "width": 1.5}}
    return subjects_like(Ahead, truth, generate_mazes(32, seed=4))


@pytest.fixture(scope="module")
def fitted(people):
    return fit(Ahead, people, fovea="released", per_subject=True, folds=2)


def test_each_subjects_parameters_are_recovered_within_their_errors(fitted):
    found = {(row["subject"], row["parameter"]): row for row in fitted.estimates.iter_rows(named=True)}
    for key, truth in {("slow", "step"): 3.5, ("quick", "step"): 6.5, ("slow", "width"): 1.5}.items():
        assert abs(found[key]["estimate"] - truth) < 3 * found[key]["error"] < 0.3
    assert found[None, "step"]["error"] > 0.5, "the pooled error allows for the difference between subjects"


def test_gradients_find_what_differences_find(people, fitted):
    by_gradient = fit(InTorch, people, fovea="released", folds=0)
    assert by_gradient.card.parameters == pytest.approx(fitted.card.parameters, rel=0.01)
    assert by_gradient.scores.is_empty()


def test_left_out_subjects_score_worse_than_left_out_mazes_when_subjects_differ(fitted):
    bits = dict(fitted.scores.group_by("left_out").agg(pl.col("bits").mean()).iter_rows())
    assert bits["mazes"] > 5 > bits["subjects"]
    assert fitted.scores.group_by("left_out").agg(pl.col("fixations").sum())["fixations"].n_unique() == 1


def test_a_fit_for_each_subject_is_one_row_and_only_for_those_people(people, fitted):
    assert set(fitted.card.fitted_on) == {maze.digest for maze in people.mazes.values() if not is_test_maze(maze)}
    run = fitted.save("run")
    pooled = ModelAgent(Ahead, "released", fitted.card.parameters)
    results = benchmark({"each": run, "pooled": pooled}, humans=people, model=Ahead, runs=2, references=False)
    assert results["data"]["test_only"] and results["fitted_parameters"]["each"] == 6
    assert results["agents"]["each"]["bits"]["mean"] > results["agents"]["pooled"]["bits"]["mean"] + 0.5
    assert "per_subject" in results["marks"]["each"]

    only_tests = people.filter(
        pl.col("stimulus").is_in([name for name, maze in people.mazes.items() if is_test_maze(maze)])
    )
    assert "per_subject" in benchmark([run], humans=only_tests, model=Ahead, runs=2, references=False)["marks"]["run"]

    namesakes = Scanpaths(people.fixations.with_columns(pl.col("x") + 0.1), mazes=people.mazes)
    results = benchmark({"each": run, "pooled": pooled}, humans=namesakes, model=Ahead, runs=2, references=False)
    assert results["agents"]["each"]["bits"] == results["agents"]["pooled"]["bits"]
    assert "per_subject" not in results["marks"]["each"]


def test_a_run_never_chooses_the_code_or_outlives_its_parameters(fitted):
    fitted.save("run")
    with pytest.raises(ValueError, match="--model YOUR_MODULE:Ahead"):
        load_agent("run")
    changed = type("Ahead", (Ahead,), {"lag": Parameter(1, 0, 2)})
    with pytest.raises(ValueError, match="fit it again"):
        load_agent("run", model=changed)
    with pytest.raises(ValueError, match="already exists"):
        fitted.save("run")


@pytest.mark.parametrize("model", [Ahead, Simulation])
def test_the_fit_and_the_benchmark_have_one_likelihood(people, model):
    humans, agent = load_humans(people).sample(12, seed=0), ModelAgent(model, "released")
    perceived = Perceived.by(model, humans, RELEASED, seed=0)
    values = {name: torch.tensor(float(value)) if model.uses_torch else value for name, value in agent.values.items()}
    in_the_fit = sum(terms(model, values, batch, perceived).places for batch in perceived.batches(np.arange(12)))

    def bits(step, xy):
        return NextPlace(agent.priority(), step.env.dynamics.gaze, Field()).bits(xy)

    in_a_replay = np.concatenate(replay(agent, humans.maze_trials, RELEASED, bits))
    assert in_the_fit.item() / np.log(2) == pytest.approx(np.nansum(in_a_replay), rel=1e-3)


def test_the_believed_path_is_the_mean_of_the_beliefs_maps_and_then_the_truth():
    mazes, belief = generate_mazes(3, seed=2), Belief(RELEASED)
    for number, step in enumerate(steps(load_agent("path-follower"), mazes, RELEASED, seed=0)):
        belief.observe(step.obs)
        path = BelievedPath.of(belief)
        if number == 0:
            (maps,) = belief.read(lambda solutions, rows: maps_by_hop(solutions, 20, range(1, 16)))
            assert path.points[:, 1:16] == pytest.approx(mean_position(torch.tensor(maps)).numpy(), abs=0.01)
            assert (path.spread[:, 1] < 0.1).all() and (path.spread[:, 25] > 1).all()
    for number, maze in enumerate(mazes):
        assert path.points[number, : len(maze.path)] == pytest.approx(maze.path, abs=0.1)
        assert (path.has_ended[number] < 0.5).sum() == len(maze.path) - 1
    assert path.at(np.full(3, 2.5)) == pytest.approx(mazes.paths[:, 2:4].mean(1), abs=0.01)


def test_the_simulations_parameters_are_recovered():
    declared = Simulation.parameters()
    assert len(declared) <= 20 and all(each.unit and each.meaning for each in declared.values())
    truth = {name: each.start for name, each in declared.items()}
    truth |= {"speed": 30, "turn_cost": 2.5, "real_time": 0.7, "error_kept": 0.3, "scatter": 0.5, "dwell": 2.2}
    people = subjects_like(Simulation, {"A": truth}, generate_mazes(260, seed=1), saccades=20)
    estimates = fit(Simulation, people, fovea="released", folds=0).estimates
    misses = {
        row["parameter"]: (row["estimate"] - truth[row["parameter"]]) / row["error"]
        for row in estimates.iter_rows(named=True)
    }
    assert max(map(abs, misses.values())) < 3.5, misses
    assert estimates.filter(parameter="turn_cost")["error"].item() < 0.4


@pytest.mark.parametrize("base", [Ahead, InTorch])
def test_a_model_may_write_on_what_it_is_told_and_begin_on_a_whole_cell(people, base):
    class Scribbler(base):
        width = 1.5

        def priority(self, now):
            assert (now.duration > 0).all()
            priority = super().priority(now)
            now.gaze[:] = now.duration[:] = 0
            return priority

    hers = people.fixations.filter(subject="quick")
    with_zeros = hers.with_columns(pl.when(pl.col("index") == 2).then(0).otherwise("duration_s").alias("duration_s"))
    fitted = fit(Scribbler, Scanpaths(with_zeros, mazes=people.mazes), fovea="released", folds=0)
    assert fitted.card.parameters["step"] == pytest.approx(6.5, abs=0.3) and fitted.has_converged


def test_a_search_that_is_blocked_says_so(people):
    class Brittle(Ahead):
        def priority(self, now):
            return super().priority(now) * (np.nan if self.step > 5.5 else 1)

    assert not fit(Brittle, people.filter(subject="quick"), fovea="released", folds=0).has_converged


def test_a_trial_of_one_fixation_counts_towards_stopping():
    class Quitter(Ahead):
        chance = Parameter(0.2, 0, 1)

        def stop_chance(self, now):
            return np.full(len(now.gaze), self.chance)

    people = subjects_like(Quitter, {"A": {"chance": 0.45}}, generate_mazes(400, seed=2), saccades=12)
    assert fit(Quitter, people, fovea="released", folds=0).card.parameters["chance"] == pytest.approx(0.45, abs=0.05)


def test_humanlike_adapts_to_each_subject_and_keeps_the_rest(cli, people):
    write_scanpaths(people, "lab.csv")
    out = cli(
        "train",
        "humanlike",
        "--adapt",
        "humanlike",
        "--humans",
        "lab.csv",
        "--fovea",
        "released",
        "--iterations",
        200,
        "--learning-rate",
        0.01,
        "--out",
        "run",
    )
    assert "--humans lab.csv" in out
    results = benchmark(["run", "humanlike"], humans="lab.csv", runs=2, references=False)
    assert results["agents"]["run"]["bits"]["mean"] > results["agents"]["humanlike"]["bits"]["mean"] + 0.05
    assert "per_subject" in results["marks"]["run"] and "per_subject" not in results["marks"]["humanlike"]
    adapted, bundled = load_agent("run"), load_agent("humanlike", "released")
    assert adapted.fitted_on > bundled.fitted_on
    assert all(torch.equal(adapted.model.state_dict()[key], value) for key, value in bundled.model.state_dict().items())
    cli("train", "humanlike", "--adapt", "sim", "--humans", "lab.csv", fails="cannot be adapted")


def test_own_features_and_a_parameter_that_does_nothing(people, capsys):
    class Seen(Ahead):
        unused = Parameter(1, 0, 3)

        @staticmethod
        def perceive(obs, belief):
            return {"brightness": obs["image"].mean((1, 2, 3))}

        def priority(self, now):
            assert now.features["brightness"].shape == now.duration.shape
            return super().priority(now)

    fitted = fit(Seen, people.filter(subject="slow"), fovea="released", folds=0)
    assert fitted.card.parameters["unused"] == pytest.approx(1) and fitted.card.fitted_parameters == 2
    assert "unused was not fitted" in str(fitted.table().renderables[1])


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"priority": lambda self, now: now.gaze}, "must have shape"),
        ({"priority": lambda self, now: np.exp(Ahead.priority(self, now))}, "look like probabilities"),
        ({"priority": lambda self, now: np.nan * Ahead.priority(self, now)}, "NaN"),
        ({"priority": lambda self, now: Mixture(0, 0, 0)}, "uses_torch"),
        ({"priority": Model.priority}, "has no priority"),
        ({"stop_chance": lambda self, now: now.gaze[:, 0] + 50}, "from 0 to 1"),
        ({"duration_priority": lambda self, now: now.gaze}, "must have shape"),
        ({"perceive": lambda self, obs, belief: {}}, "staticmethod"),
        ({"__init__": lambda self: None}, "no __init__"),
        ({"priority": lambda self, now: Ahead.priority(self, now) * np.random.default_rng().random()}, "at random"),
        ({"step": 3, "width": 2}, "must declare 1 to"),
    ],
)
def test_slips_in_a_model_are_named(people, parts, message):
    with pytest.raises(ValueError, match=message):
        fit(type("Slip", (Ahead,), parts), people.filter(stimulus="m0"), fovea="released")


def test_the_example_runs_as_it_says(cli, people):
    assert len(EXAMPLE.read_text().splitlines()) < 40
    shutil.copy(EXAMPLE, ".")
    write_scanpaths(people, "lab.csv")
    lines = [
        line.replace("li2022", "lab.csv") for line in EXAMPLE.read_text().splitlines() if line.startswith("maze-gaze")
    ]
    fitting, scoring = (line.split()[1:] for line in lines)
    assert "On left-out subjects, in 2 folds: bits" in cli(*fitting, "--folds", 2)
    assert json.loads(Path("runs/ahead/agent.json").read_text())["model"] == "my_model:LookAhead"
    assert "runs/ahead †" in cli(*scoring, "--runs", 2)
    cli("watch", "runs/ahead", "--model", "my_model:LookAhead", "--count", 1, "--out", "ahead.gif")

    cli(*fitting, fails="already exists")
    cli("fit", "my_model:Nothing", fails="cannot load the model")
    cli("fit", "my_model:LookAhead", "--humans", "lab.csv", "--folds", 1, fails="folds must be")
    cli("fit", "humanlike", fails="unknown model")
    assert [folder.name for folder in Path("runs").iterdir()] == ["ahead"]
