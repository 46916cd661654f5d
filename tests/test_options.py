"""Every option takes effect, or is refused."""

import json
from pathlib import Path

import pytest

from maze_gaze_env.scanpaths import write_scanpaths
from maze_gaze_train import benchmark, recipe_for, train
from maze_gaze_train.sweeps.plan import read_plan

SCENES = "lab.csv --extent 39 39"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train sim --minutes 1 --iterations 5", "minutes is the budget"),
        ("train sim --minutes 1 --iterations=11000", "minutes is the budget"),
        ("train ppo --minutes 1 --iterations 5", "minutes is the budget"),
        ("train tracer --no-symmetric", "cannot be tied"),
        ("train tracer --no-curriculum --first-size 10", "no curriculum"),
        ("train tracer --first-size 30", "no smaller than size"),
        ("train exit --lost 3", "guesses no ball"),
        ("train sim --late-exit 1", "ignores the exit"),
        ("train hybrid --recipe paper --gaze-gradient 0.5", "squared error throughout"),
        ("train sim --first-noise 0.2", "fovea's own noise"),
        ("train ppo --envs 2 --batch 1024", "only 22 steps"),
        ("train tracer --network paper --first-size 10", "fits one size"),
        ("train maze-blind --humans lab.csv --size 30", "saw mazes of 20"),
        ("train tracer --init humanlike", "not a tracer network"),
        ("train tracer --init ppo", "not a tracer network"),
        ("train sim --init sim --size 12", "mazes of 20 cells"),
        ("benchmark --agents random --metrics dtw", "give humans too"),
        ("play --out mine", "without --subject"),
        ("play --agent sim --no-feedback", "hides the agent"),
        ("sweep s.toml --executor slurm --jobs 2", "at_once"),
        (f"scenewalk score {SCENES} --show 1", "--plot or --animation"),
        (f"scenewalk score {SCENES} --saliency . --own-fixations", "leave out one"),
        (f"scenewalk score {SCENES} --set chi 1", "chi has no effect"),
        (f"scenewalk score {SCENES} --shift-scales", "without --post-shift"),
        (f"scenewalk fit {SCENES} --fix zeta --priors zeta 0.1 1", "zeta is fixed"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(cli, simulated_people, command, message):
    write_scanpaths(simulated_people, "lab.csv")
    cli(*command.split(), fails=message)
    assert not Path("runs").exists()


def test_so_it_is_in_python():
    with pytest.raises(ValueError, match="minutes is the budget"):
        recipe_for("sim", minutes=1, iterations=5)
    with pytest.raises(ValueError, match="give humans too"):
        benchmark(["random"], metrics=["dtw"])


def plan(grid, shared="", tail=""):
    Path("s.toml").write_text(f"[grid]\n{grid}\n[train]\n{shared}\n{tail}")
    return read_plan(Path("s.toml"), Path("runs")).runs


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (('agent = ["sim"]\niterations = [1, 100000]', "minutes = 0.1"), "minutes is the budget"),
        (('agent = ["exit"]\nlost = [5, "None"]',), "guesses no ball"),
        (('agent = ["sim"]\nthreads = [1, 2]',), "are one run"),
        (('agent = ["sim"]\ntau = [3]', "tau = 4"), "both"),
        (('agent = ["sim"]', "", '[benchmark]\nmetrics = ["dtw"]'), "give humans too"),
    ],
)
def test_a_sweep_labels_no_row_with_a_setting_that_did_nothing(tables, message):
    with pytest.raises(ValueError, match=message):
        plan(*tables)


def test_a_setting_that_only_some_agents_use_is_blank_for_the_others():
    runs = plan('agent = ["sim", "exit"]\nlost = [3, 4]')
    assert [tuple(run.point.values()) for run in runs] == [("sim", 3), ("sim", 4), ("exit", None)]


def test_8_and_8_point_0_are_one_run():
    whole, decimal = (plan(f'agent = ["sim", "ideal-observer"]\ntau = [{tau}]') for tau in ("8", "8.0"))
    assert [run.results for run in whole] == [run.results for run in decimal]


def test_a_flags_budget_replaces_the_files(cli):
    Path("c.toml").write_text("minutes = 5\nsize = 8\nprobe = 0")
    cli("train", "tracer", "--config", "c.toml", "--iterations", 2, "--out", "run")
    assert json.loads(Path("run/agent.json").read_text())["spent"]["iterations"] == 2


def test_trainers_run_whole_episodes_in_large_mazes():
    backprop = recipe_for("tracer", size=22, batch=1, curriculum=False).trainer()
    reinforcement = recipe_for("ppo", size=22, envs=2, batch=13, width=4).trainer()
    for trainer in (backprop, reinforcement):
        trainer.step(0, 0)
    assert (backprop.glimpses, reinforcement.glimpses) == (13, 2 * 13)
    assert not reinforcement.model.get_env().get_attr("dynamics")[0].steps.any(), "an iteration ends with its episodes"


def test_a_fit_with_a_budget_in_minutes_keeps_what_it_learnt_last(simulated_people):
    write_scanpaths(simulated_people, "lab.csv")
    recipe = recipe_for("maze-blind", humans="lab.csv", minutes=1)
    trainer = recipe.trainer()
    for iteration in range(30):
        trainer.step(iteration, iteration / 30)
    at_first = trainer.scores["best_validation_bits"]
    trainer.finish()
    assert trainer.scores["best_validation_bits"] > at_first


@pytest.mark.parametrize("keep", [0, 0.5])
def test_a_run_that_has_lost_its_weights_is_not_finished(cli, keep):
    weights = train(recipe_for("tracer", size=8, iterations=2, probe=0), "run", quiet=True) / "weights.safetensors"
    whole = weights.read_bytes()
    weights.write_bytes(whole[: int(keep * len(whole))]) if keep else weights.unlink()
    cli("benchmark", "--agents", "run", fails="weights.safetensors")
    assert "finished" not in cli("train", "tracer", "--size", 8, "--iterations", 2, "--probe", 0, "--out", "run")
    assert weights.read_bytes() == whole
