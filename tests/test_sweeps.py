import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest

from maze_gaze_agents.registry import BUNDLE, card_of
from maze_gaze_env.scanpaths import write_scanpaths
from maze_gaze_train.cli import main
from maze_gaze_train.sweeps.plan import read_plan

SWEEP = """
[grid]
agent = ["tracer"]
tau = [3, 6]

[train]
size = 8
steps = 2
iterations = 3
probe = 0

[benchmark]
runs = 2
"""


def test_a_sweep_spares_the_rest_and_does_only_what_is_missing(cli, capsys):
    Path("s.toml").write_text(SWEEP.replace("tau = [3, 6]", "learning_rate = [0.02, 1e38]"))
    assert cli("sweep", "s.toml", "--dry-run").count("to do ") == 2 and not Path("runs").exists()
    assert main(["sweep", "s.toml"]) == 1
    out = capsys.readouterr().out
    assert "training diverged" in out and "Traceback" not in out
    assert len(pl.read_csv("runs/s/sweep.csv")) == 1

    Path("s.toml").write_text(SWEEP.replace("tau = [3, 6]", "seed = [0]"))
    assert "1 run in runs/s, 0 to do" in cli("sweep", "s.toml")
    assert pl.read_csv("runs/s/sweep.csv")["ball_error"][0] > 0 and Path("runs/s/sweep.svg").exists()
    Path("s.toml").write_text(SWEEP.replace("iterations = 3", "iterations = 4"))
    assert "2 to do" in cli("sweep", "s.toml", "--dry-run")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tau", "tua", "'tua'"),
        ("[train]", "[training]", "unknown table"),
        ("runs", "repeats", "'repeats'"),
        ("6]", "-6]", "tau must be"),
        ("tracer", "tracker", "unknown agent"),
        ("runs = 2", "runs = 1", "runs must be"),
        ("runs = 2", 'metrics = ["dwt"]', "unknown metric"),
        ("probe = 0", 'init = "missing"', "unknown agent 'missing'"),
        ("[benchmark]", "[slurm]\nminutes = 0\n[benchmark]", "minutes must be"),
        ("[benchmark]", '[slurm]\nqos = "a\\necho"\n[benchmark]', "line break"),
        ('"tracer"]\ntau', '"random"]\ntua', "'tua'"),
        ('"tracer"]\ntau = [3, 6]', '"li2022-sim"]', "trained for the released fovea"),
        ("runs = 2", 'humans = "nobody.csv"', "No such file"),
    ],
)
def test_mistakes_are_refused_before_anything_starts(cli, old, new, message):
    Path("s.toml").write_text(SWEEP.replace(old, new))
    cli("sweep", "s.toml", fails=message)
    assert not Path("runs").exists()


def test_an_untrained_agent_runs_once_for_each_setting_that_matters_to_it(cli):
    Path("s.toml").write_text('[grid]\nagent = ["center"]\nsize = [8, 12]\nbatch = [4, 8]\n[benchmark]\nruns = 2')
    cli("sweep", "s.toml")
    table = pl.read_csv("runs/s/sweep.csv")
    assert table["size"].to_list() == [8, 12] and table["batch"].is_null().all()
    assert table["amplitude"][0] < table["amplitude"][1]


def test_other_human_data_mean_new_fits_and_new_scores(simulated_people):
    Path("fit.toml").write_text('[grid]\nagent = ["maze-blind"]\n[train]\nhumans = "lab.csv"')
    Path("s.toml").write_text('[grid]\nagent = ["sim"]\n[benchmark]\nhumans = "lab.csv"')
    runs = []
    for people in (simulated_people.filter(subject="P0"), simulated_people):
        write_scanpaths(people, "lab.csv", overwrite=True)
        runs.append([read_plan(Path(file), Path("runs")).runs[0] for file in ("s.toml", "fit.toml")])
    (sim, fit), (later_sim, later_fit) = runs
    assert sim.folder == later_sim.folder and sim.results != later_sim.results
    assert fit.folder != later_fit.folder


def test_other_starting_weights_mean_another_run():
    shutil.copytree(BUNDLE / "tracer/paper", "base")
    Path("s.toml").write_text(SWEEP.replace("probe = 0", 'init = "base"'))
    before = read_plan(Path("s.toml"), Path("runs")).runs[0]
    shutil.copytree(BUNDLE / "tracer/released", "base", dirs_exist_ok=True)
    assert read_plan(Path("s.toml"), Path("runs")).runs[0].folder != before.folder


def test_slurm_never_falls_back_to_this_machine(cli, monkeypatch):
    Path("s.toml").write_text(SWEEP)
    monkeypatch.setenv("PATH", "")
    cli("sweep", "s.toml", "--executor", "slurm", fails="sbatch")


def test_what_is_asked_of_slurm(cli, monkeypatch):
    """Against scripts that stand in for Slurm's programs, and keep what they are given."""
    programs = {
        "sbatch": 'n=$(ls sent* 2>/dev/null | wc -l); (cat "$1"; env) > sent$n; echo "Submitted batch job 10$n"',
        "squeue": '(echo "$@"; env) > asked',
        "srun": "true",
        "scontrol": "echo 'MaxArraySize            = 1001'",
    }
    for name, script in programs.items():
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)
    for name in ("SLURM_MEM_PER_NODE", "SQUEUE_PARTITION", "SBATCH_QOS", "SBATCH_ACCOUNT", "SLURM_CONF"):
        monkeypatch.setenv(name, "inherited")
    slurm = 'qos = "long"\ngres = "gpu:a100:1"\nconstraint = "avx2|avx512"'
    Path("s.toml").write_text(f'[grid]\nagent = ["random"]\nseed = {list(range(1500))}\n[slurm]\n{slurm}')
    assert main(["sweep", "s.toml", "--executor", "slurm"]) == 1, "no job ran"

    first, second, asked = (Path(name).read_text() for name in ("sent0", "sent1", "asked"))
    assert "--array=0-1000%64" in first and "--array=0-498%64" in second and "--dependency=afterany:100" in second
    for option in ("--requeue", "--qos=long", "--gres=gpu:a100:1", "--constraint='avx2|avx512'"):
        assert f"#SBATCH {option}\n" in first
    assert sorted(re.findall(r"^(\w+)=inherited", first, re.M)) == ["SBATCH_ACCOUNT", "SLURM_CONF", "SQUEUE_PARTITION"]
    assert "--all" in asked and "SQUEUE_PARTITION" not in asked


needs_slurm = pytest.mark.skipif(not os.environ.get("MAZE_GAZE_TEST_SLURM"), reason="run by `make test-slurm`")


@needs_slurm
def test_on_slurm_a_failed_run_fails_its_job_and_spares_a_second_array():
    sweep = SWEEP.replace("tau = [3, 6]", "learning_rate = [1e38, 0.01, 0.02]")
    Path("s.toml").write_text(sweep + '[slurm]\npartition = "hidden"\nconstraint = "fast"\n')
    assert main(["sweep", "s.toml", "--executor", "slurm"]) == 1
    assert len(pl.read_csv("runs/s/sweep.csv")) == 2
    job = read_plan(Path("s.toml"), Path("runs/s")).runs[0].log.with_suffix(".job").read_text()
    assert "JobState=FAILED" in subprocess.check_output(["scontrol", "show", "job", job], text=True)


@needs_slurm
def test_on_slurm_a_preempted_job_resumes():
    """The budget is in time, so that on no machine does training end in the 5 s before Slurm's kill."""
    sweep = SWEEP.replace("iterations = 3", "minutes = 0.25\ncheckpoint_seconds = 0.3")
    Path("s.toml").write_text(sweep + '[slurm]\npartition = "local"\nminutes = 10\n')
    victim = read_plan(Path("s.toml"), Path("runs/s")).runs[0]
    with subprocess.Popen(
        [sys.executable, "-m", "maze_gaze_train", "sweep", "s.toml", "--executor", "slurm"]
    ) as process:
        while not (victim.folder / "checkpoint.pt").exists():
            assert process.poll() is None
            time.sleep(0.05)
        job = victim.log.with_suffix(".job").read_text()
        subprocess.run(["scontrol", "requeue", job], check=True)  # as pre-emption does: kill it, and queue it again
        while process.poll() is None:  # Slurm would hold it back for two minutes
            subprocess.run(["scontrol", "update", f"JobId={job}", "StartTime=now"], capture_output=True)
            time.sleep(1)
    assert process.returncode == 0
    assert victim.log.read_text().count("starting") == 2
    assert "resuming from iteration" in victim.log.read_text()
    assert card_of(victim.folder).spent.minutes == pytest.approx(0.25, abs=0.02)
    assert len(pl.read_csv("runs/s/sweep.csv")) == 2
