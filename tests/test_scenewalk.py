import json
from dataclasses import replace
from pathlib import Path

import imageio.v2 as imageio
import numpy as np
import polars as pl
import pytest
import torch
from scipy.stats import gaussian_kde

from maze_gaze_agents.scenewalk import EXTENDED, Corpus, Grid, Parameters, SceneWalk, Switches, fit
from maze_gaze_agents.scenewalk.power import normalised_power
from maze_gaze_env import Scanpaths, read_scanpaths
from maze_gaze_env.scanpaths import Trial

GRID = Grid((0, 32), (0, 24), 24)
RNG = np.random.default_rng(0)
SCENES = {f"scene{i}": GRID.density(RNG.uniform((0, 0), (32, 24), (8, 2))) for i in range(5)}
XY, SECONDS = RNG.uniform((0, 0), (32, 24), (7, 2)), np.array([0.2, 0.05, 0.3, 0.15, 0.4, 0.12, 0.2])
SWITCHES = [Switches(), EXTENDED, replace(EXTENDED, inhibition="divisive"), Switches("divisive", oculomotor="mult")]


def simulated(model, subjects, fixations=12):
    rng, trials = np.random.default_rng(1), []
    for name, scene in SCENES.items():
        seconds = rng.gamma(4, 0.06, (subjects, fixations))
        for i, xy in enumerate(model.simulate(scene, np.tile((16, 12), (subjects, 1)), seconds, rng)):
            trials.append(Trial(f"s{i}", name, name, xy, seconds[i].cumsum() - seconds[i], seconds[i]))
    return trials


def test_the_reference_packages_likelihoods(reference):
    expected = json.loads((reference / "scenewalk/expected.json").read_text())
    grid = Grid(*map(tuple, expected["extent_deg"].values()))
    trials = {(t.stimulus, t.subject): t for t in read_scanpaths(reference / "scenewalk/osie_100_images.csv")}

    def density(image):
        return grid.density(np.vstack([t.xy / 24 for t in trials.values() if t.stimulus == image]))

    assert density("1001.jpg")[64, 64] == pytest.approx(expected["density_check"]["row64_col64"], rel=1e-9)
    for case in expected["cases"]:
        model = SceneWalk(grid, Parameters.from_json(case["parameters"]), Switches(**case["switches"]))
        own = [trials[s["image"], str(s["subject"])] for s in case["scanpaths"]]
        found = model.log_likelihoods(
            [density(t.stimulus) for t in own], [t.xy / 24 for t in own], [t.duration_s for t in own]
        )
        for bits, scanpath in zip(found, case["scanpaths"], strict=True):
            assert bits == pytest.approx(scanpath["log2_likelihood"], abs=1e-6), case["name"]


@pytest.mark.parametrize("spread", [6, 0.6, 0.3])
def test_the_density_is_scipys(spread):
    grid, xy = (
        Grid((0, 32), (0, 24), 64),
        12 + np.random.default_rng(2).normal(0, spread, (30, 2)) @ [[1, 0.8], [0, 0.6]],
    )
    theirs = gaussian_kde(grid.to_cells(xy).T)(np.indices((64, 64))[::-1].reshape(2, -1)).reshape(64, 64)
    assert grid.density(xy) == pytest.approx(theirs / theirs.sum(), rel=1e-8, abs=1e-30)


@pytest.mark.parametrize("switches", SWITCHES)
def test_steps_batches_and_single_scanpaths_agree(switches):
    model, scene, maps, stepped = SceneWalk(GRID, switches=switches), SCENES["scene0"], None, []
    for xy, seconds, (column, row) in zip(XY, SECONDS, GRID.to_cells(XY[1:]), strict=False):
        maps = model.step(scene, xy, seconds, maps)
        assert maps.priority.sum().item() == pytest.approx(1)
        stepped.append(maps.priority[0, row, column].log2().item())
    lengths = [3, 1, 7, 5]
    for k, bits in zip(
        lengths,
        model.log_likelihoods([scene] * 4, [XY[:k] for k in lengths], [SECONDS[:k] for k in lengths]),
        strict=True,
    ):
        assert bits == pytest.approx(stepped[: k - 1])


@pytest.mark.parametrize("switches", SWITCHES)
def test_a_long_scanpath_is_the_same_in_stretches(switches, monkeypatch):
    model, scenes = SceneWalk(GRID, switches=switches), np.stack([*SCENES.values(), SCENES["scene1"]])
    whole = model.log_likelihood(scenes, XY, SECONDS)
    monkeypatch.setattr(SceneWalk, "maps_at_once", 2)
    assert model.log_likelihood(scenes, XY, SECONDS) == pytest.approx(whole, rel=1e-12)


def test_a_draw_is_the_cell_at_a_quantile_of_the_priority():
    maps = SceneWalk(GRID).step(SCENES["scene0"], np.repeat(XY, 50, axis=0), 0.25)
    quantiles = np.random.default_rng(0).random(len(maps.potential))
    places = (maps.priority.flatten(1).cumsum(1).numpy() < quantiles[:, None]).sum(1)
    assert (maps.cells_at(quantiles) @ [1, GRID.size]).tolist() == places.tolist()


def test_a_simulation_does_not_depend_on_its_batches(monkeypatch):
    model, seconds = SceneWalk(GRID, switches=EXTENDED), np.random.default_rng(0).uniform(0.1, 0.4, (len(XY), 5))
    whole = model.simulate(SCENES["scene0"], XY, seconds, seed=0)
    monkeypatch.setattr(SceneWalk, "maps_at_once", 2)
    assert (model.simulate(SCENES["scene0"], XY, seconds, seed=0) == whole).all()


def with_gradient(model, scene=SCENES["scene0"]):
    (bits,), (gradient,) = model.gradients([scene], [XY], [SECONDS], model.switches.fittable)
    return bits, gradient


@pytest.mark.parametrize("switches", SWITCHES)
def test_gradients(switches):
    model = SceneWalk(GRID, switches=switches)

    def moved(name, by):
        parameters = replace(model.parameters, **{name: getattr(model.parameters, name) + by})
        return replace(model, parameters=parameters).log_likelihood(SCENES["scene0"], XY, SECONDS).sum()

    differences = [(moved(name, 1e-6) - moved(name, -1e-6)) / 2e-6 for name in switches.fittable]
    assert with_gradient(model)[1] == pytest.approx(differences, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("names", [["zeta", "zeta"], ["chi"], ["lambda"], "zeta", []])
def test_gradients_in_what_has_none_are_refused(names):
    with pytest.raises(ValueError, match="parameter"):
        SceneWalk(GRID).gradients([SCENES["scene0"]], [XY], [SECONDS], names)


def test_gradients_are_the_same_in_any_mode_of_torch():
    expected = with_gradient(SceneWalk(GRID))[1]
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert with_gradient(SceneWalk(GRID))[1] == pytest.approx(expected)


def test_each_scanpath_has_its_own_gradient_whatever_its_batch():
    model, names = SceneWalk(GRID, switches=EXTENDED), EXTENDED.fittable
    trials = [(SCENES[scene], XY[:k], SECONDS[:k]) for scene in SCENES for k in (4, 1, len(XY), 2)]
    alone = [np.column_stack(model.gradients([scene], [xy], [seconds], names)) for scene, xy, seconds in trials]
    assert np.column_stack(model.gradients(*zip(*trials, strict=True), names)) == pytest.approx(np.vstack(alone))


@pytest.mark.parametrize("exponent", [0.01, 1, 1.3, 100])
def test_the_compiled_power_and_its_gradient_are_torchs(exponent):
    torch.manual_seed(0)
    logs = -torch.rand(3, 2, 5, 5, dtype=torch.float64) * torch.tensor([1, 30, 690]).view(3, 1, 1, 1)
    inputs = logs.requires_grad_(), torch.full((2, 1, 1), exponent, dtype=torch.float64, requires_grad=True)
    weights = torch.randn_like(logs)
    ours = normalised_power(logs.exp(), inputs[1])
    plain = (inputs[1] * logs).flatten(2).softmax(2).view_as(logs)
    torch.testing.assert_close(ours, plain, rtol=1e-10, atol=1e-300)
    torch.testing.assert_close(*(torch.autograd.grad(powers, inputs, weights) for powers in (ours, plain)))


@pytest.mark.parametrize("base", [Switches(), EXTENDED])
@pytest.mark.parametrize("inhibition", ["subtractive", "divisive"])
@pytest.mark.parametrize("oculomotor", ["off", "add", "mult"])
def test_reusing_memory_changes_no_likelihood_and_breaks_no_gradient(base, inhibition, oculomotor):
    model = SceneWalk(GRID, switches=replace(base, inhibition=inhibition, oculomotor=oculomotor))
    scene = SCENES["scene0"].copy()
    bits, _ = with_gradient(model, scene)
    assert model.log_likelihood(scene, XY, SECONDS).sum() == pytest.approx(bits, rel=1e-12)
    assert (scene == SCENES["scene0"]).all()


@pytest.mark.parametrize("switches", SWITCHES)
@pytest.mark.parametrize("exponent", [0.01, 1, 100])
@pytest.mark.parametrize(("rate", "sigma"), [(1e30, 0.01), (1e30, 5), (1e-3, 0.01), (10, 500)])
def test_extremes_stay_finite(switches, exponent, rate, sigma):
    model = SceneWalk(
        GRID, Parameters(rate, rate, sigma, sigma, exponent, exponent, omega_first=rate, omega_return=rate), switches
    )
    bits, gradient = with_gradient(model)
    assert np.isfinite(bits) and np.isfinite(gradient).all()


def test_parameters_are_recovered_from_simulated_data():
    truth = Parameters(
        omega_attention=6, sigma_attention=3, lambda_=1.2, zeta=0.1, sigma_inhibition=2, inhibition_strength=0.6
    )
    corpus = Corpus.of(simulated(SceneWalk(GRID, truth), 80), GRID, SCENES)
    free = ["omega_attention", "sigma_attention", "zeta", "sigma_inhibition", "inhibition_strength"]
    fitted = fit(SceneWalk(GRID, Parameters(lambda_=1.2)), corpus, free)
    assert fitted.converged
    for name in free:
        error = fitted.standard_errors[name]
        assert abs(getattr(fitted.model.parameters, name) - getattr(truth, name)) < 3 * error < getattr(truth, name)
    few = corpus.where(lambda trial: trial.subject == "s0")
    assert fit(fitted.model, few, ["zeta"], priors={"zeta": (0.5, 0.01)}).model.parameters.zeta == pytest.approx(
        0.5, abs=0.01
    )
    assert fit(
        fitted.model, few, ["sigma_attention"], bounds={"sigma_attention": (8, 9)}
    ).model.parameters.sigma_attention == pytest.approx(8, abs=0.1)


def test_a_scanpath_is_not_scored_under_its_own_fixations():
    trials = simulated(SceneWalk(GRID), 3)[:3]
    assert Corpus.of(trials, GRID).saliency(trials[0]) == pytest.approx(
        GRID.density(np.vstack([t.xy for t in trials[1:]]))
    )
    assert Corpus.of(trials, GRID, own_fixations=True).saliency(trials[0]) == pytest.approx(
        GRID.density(np.vstack([t.xy for t in trials]))
    )
    with pytest.raises(ValueError, match="no scanpath can be scored"):
        Corpus.of(trials[:1], GRID)


def test_errors_name_their_cause():
    model = SceneWalk(GRID)
    with pytest.raises(ValueError, match="milliseconds"):
        model.log_likelihood(SCENES["scene0"], XY, 1000 * SECONDS)
    with pytest.raises(ValueError, match="saliency map is empty"):
        model.log_likelihood(np.zeros((24, 24)), XY, SECONDS)
    with pytest.raises(ValueError, match="zeta must be a number from 0 to 1"):
        Parameters(zeta=1.5)


def test_the_commands(cli):
    Scanpaths.from_trials(simulated(SceneWalk(GRID), 3, fixations=5)).fixations.write_csv("f.csv")
    data = ["f.csv", "--extent", 32, 24, "--pixels-per-degree", 1, "--grid", 24]
    cli("scenewalk", "score", *data[:4], fails="--pixels-per-degree")
    cli("scenewalk", "score", *data[:1], "--extent", 8, 6, *data[4:], fails="outside the scene")
    cli("scenewalk", "score", *data, "--set", "gamma", 500, fails="gamma must be")
    assert "held-out" in cli("scenewalk", "fit", *data, "--per-subject", "--fix", "lambda", "--priors", "gamma", 1, 0.5)
    assert set(json.loads(Path("scenewalk.json").read_text())["fits"]) == {"s0", "s1", "s2"}
    cli(
        "scenewalk",
        "score",
        *data,
        "--model",
        "scenewalk.json",
        "--out",
        "a.csv",
        "--plot",
        "a.png",
        "--animation",
        "a.gif",
    )
    cli("scenewalk", "score", *data, "--out", "b.csv")
    fitted, unfitted = (pl.read_csv(file)["log2_likelihood"] for file in ("a.csv", "b.csv"))
    assert len(fitted) == 60 and fitted.sum() > unfitted.sum()
    assert len(imageio.mimread("a.gif")) == 5
    cli("scenewalk", "simulate", *data, "--extended")
    assert len(read_scanpaths("simulated.csv")) == 15
    assert "60 fixations" in cli("scenewalk", "score", "simulated.csv", "--grid", 24)
    cli("scenewalk", "score", "simulated.csv", "--extent", 800, 600, "--pixels-per-degree", 24, fails="degrees already")
    with_model = ["scenewalk", "score", *data, "--model", "scenewalk.json"]
    assert cli(*with_model) != cli(*with_model, "--extended") != cli(*with_model, "--extended", "--no-center-bias")
    Path("f.json").write_bytes(Path("scenewalk.json").read_bytes())  # not a companion, though named like one
    assert "60 fixations" in cli("scenewalk", "score", *data, "--inhibition", "divisive", "--pre-shift")
