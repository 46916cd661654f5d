"""The search that both of SceneWalk's fits share, and the agent's fit."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from maze_gaze_agents import load_agent
from maze_gaze_agents.scenewalk import Corpus, Grid, Parameters, SceneWalk, fit
from maze_gaze_agents.scenewalk.coordinates import BOUNDS, Coordinates
from maze_gaze_agents.scenewalk.posterior import LogNormal, Posterior
from maze_gaze_agents.scenewalk.search import Search
from maze_gaze_agents.scenewalk.storage import POOLED, save_fits
from maze_gaze_env import generate_mazes
from maze_gaze_env.datasets import load_humans
from maze_gaze_env.scanpaths import Trial, write_scanpaths
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.field import PIXELS_PER_DEGREE
from maze_gaze_train import recipe_for, train
from maze_gaze_train.rollout import rollout
from maze_gaze_train.training import checkpoints

STORED = Path(__file__).with_name("stored") / "0.2.0"
MODEL = SceneWalk(Grid((0, 32), (0, 24), 16))
FREE = ["sigma_attention", "lambda_", "zeta"]


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    saliency = MODEL.grid.density(rng.uniform(0, 24, (8, 2)))
    seconds = np.full(8, 0.25)
    scanpaths = MODEL.simulate(saliency, np.tile((16, 12), (40, 1)), seconds, rng)
    trials = [Trial(f"s{i}", "1", "scene", xy, seconds.cumsum(), seconds) for i, xy in enumerate(scanpaths)]
    return Corpus.of(trials, MODEL.grid, {"scene": saliency})


def test_the_posteriors_gradient_is_its_slope(corpus):
    posterior = Posterior(MODEL, corpus, Coordinates(FREE, {}), {"zeta": LogNormal(0.3, 0.5)})
    z = posterior.coordinates.of(MODEL.parameters)
    for slope, step in zip(posterior.at(z).gradient, 1e-6 * np.eye(len(z)), strict=True):
        rise = posterior.at(z + step).log_posterior - posterior.at(z - step).log_posterior
        assert slope == pytest.approx(rise / 2e-6, rel=1e-4)


def test_a_search_a_pass_at_a_time_is_the_same_search(corpus):
    posterior = Posterior(MODEL, corpus, Coordinates(FREE, {}))
    pilot = replace(posterior, corpus=corpus.sample(10, seed=0))
    at_once = Search(posterior, np.zeros(3), pilot)
    at_once.run(100)
    stepwise = Search(posterior, np.zeros(3), pilot)
    for count in range(len(at_once.passes)):
        assert len(stepwise.passes) == count
        assert not stepwise.converged
        stepwise.run(1)
    assert at_once.converged and stepwise.converged
    assert stepwise.best.z.tolist() == at_once.best.z.tolist()
    assert {point.scanpaths for point in stepwise.passes} == {10, 40}


def test_a_fit_that_runs_out_of_passes_says_so(corpus):
    fitted = fit(MODEL, corpus, max_evaluations=2)
    assert fitted.evaluations == 2
    assert not fitted.converged
    assert fitted.log2_likelihood == pytest.approx(np.sum(fitted.model.log_likelihoods(*corpus.arguments)))


@pytest.mark.parametrize("z", [-1000.0, 1000.0])
def test_the_edges_of_the_search_are_valid_parameters(z):
    Coordinates(list(BOUNDS), {}).parameters(np.full(len(BOUNDS), z), MODEL.parameters)


def test_a_fit_file_has_the_fields_of_0_2_0_in_their_order(corpus):
    save_fits(Path("fit.json"), {POOLED: fit(MODEL, corpus, max_evaluations=1)}, per_subject=False, held_out=[])

    def fields(document):
        return [(key, fields(value) if isinstance(value, dict) else None) for key, value in document.items()]

    written = json.loads(Path("fit.json").read_text())
    assert fields(written) == fields(json.loads((STORED / "scenewalk.json").read_text()))


def test_the_agents_fit_resumes_exactly(simulated_people):
    write_scanpaths(simulated_people, "lab.csv")
    recipe = recipe_for("scenewalk", humans="lab.csv", trials=8, batch=3)
    unbroken = recipe.trainer()
    for iteration in range(8):
        unbroken.step(iteration, 0)
        if iteration == 3:
            checkpoints.save(unbroken, checkpoints.Position(4), Path("checkpoint.pt"))

    resumed = recipe.trainer()
    checkpoints.restore(resumed, Path("checkpoint.pt"))
    for iteration in range(4, 8):
        resumed.step(iteration, 0)
    assert resumed.card() == unbroken.card()
    assert resumed.glimpses == unbroken.glimpses
    assert resumed.search.passes[0].scanpaths == 3


def test_a_checkpoint_of_0_2_0_goes_on_from_its_parameters():
    for file in STORED.glob("people.*"):
        shutil.copy(file, ".")
    settings = json.loads((STORED / "runs/scenewalk/run.json").read_text())["settings"]
    trainer = recipe_for(settings.pop("name"), **settings).trainer()
    checkpoints.restore(trainer, STORED / "runs/scenewalk/checkpoint.pt")
    one_update_later = load_agent(STORED / "runs/scenewalk").parameters.to_json()
    assert trainer.agent().parameters.to_json() == pytest.approx(one_update_later, rel=0.06)
    assert trainer.agent().parameters.omega_attention > 12  # it starts at 10


@pytest.mark.parametrize("settings", [{"learning_rate": 0.1}, {"batch": 30, "trials": 20}])
def test_a_setting_that_the_search_ignores_is_refused(settings):
    with pytest.raises(UserError, match="would have no effect"):
        recipe_for("scenewalk", **settings)


@pytest.mark.parametrize(("shown_at", "fitted_at"), [(1.5, 1.5), (None, PIXELS_PER_DEGREE)])
def test_the_agent_keeps_the_scale_that_its_people_saw(simulated_people, shown_at, fitted_at):
    write_scanpaths(replace(simulated_people, maze_px_per_degree=shown_at), "lab.csv")
    recipe = recipe_for("scenewalk", humans="lab.csv", trials=4, iterations=2)
    assert recipe.trainer().search.posterior.model.grid.extent == pytest.approx(57 / fitted_at)
    agent = load_agent(train(recipe, "run", quiet=True))
    assert agent.maze_px_per_degree == fitted_at
    assert agent.with_density_of(load_humans("lab.csv")).maze_px_per_degree == fitted_at


def test_widths_are_degrees_at_the_agents_scale():
    def gaze(agent):
        return rollout(agent, generate_mazes(2, seed=0), agent.fovea, saccades=4).gaze

    agent = load_agent("scenewalk", "released")
    assert agent.maze_px_per_degree == PIXELS_PER_DEGREE  # its card states none
    nominal = gaze(agent)
    agent.maze_px_per_degree /= 2
    assert gaze(agent) != pytest.approx(nominal)
    agent.parameters = replace(
        agent.parameters,
        sigma_attention=2 * agent.parameters.sigma_attention,
        sigma_inhibition=2 * agent.parameters.sigma_inhibition,
    )
    assert gaze(agent) == pytest.approx(nominal)


@pytest.mark.parametrize("seed", range(3))
def test_a_fit_that_starts_on_the_coarse_grid_is_as_likely_as_the_truth(seed):
    grid, rng = Grid((0, 32), (0, 24), 64), np.random.default_rng(seed)
    truth = SceneWalk(grid, Parameters(sigma_attention=5, sigma_inhibition=3, zeta=0.1))
    saliency, seconds = grid.density(rng.uniform(0, 24, (8, 2))), np.full(10, 0.25)
    scanpaths = truth.simulate(saliency, rng.uniform(4, 20, (60, 2)), seconds, rng)
    trials = [Trial(f"s{i}", "1", "scene", xy, seconds.cumsum(), seconds) for i, xy in enumerate(scanpaths)]
    corpus = Corpus.of(trials, grid, {"scene": saliency})
    fitted = fit(SceneWalk(grid), corpus)
    assert fitted.converged
    assert fitted.log2_likelihood > np.concatenate(truth.log_likelihoods(*corpus.arguments)).sum()
