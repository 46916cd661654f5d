"""Two commands at once, a kill or a full disk costs nothing that was saved, and no fragment passes for whole."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import maze_gaze_env
from maze_gaze_env import generate_mazes, load_mazes, read_scanpaths
from maze_gaze_env.datasets import load_humans
from maze_gaze_env.play import Block
from maze_gaze_env.scanpaths import Trial, write_scanpaths
from maze_gaze_env.support.files import claim
from maze_gaze_train.commands.shared import output_folder

COMMAND = [sys.executable, "-m", "maze_gaze_train"]
TRIAL = Trial("", "", "", np.zeros((1, 2)), np.zeros(1), np.ones(1))
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def meanwhile(function, *args, **options):
    """In another thread, which a claim keeps out as it does another process."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(function, *args, **options).result()


def test_two_benchmarks_at_once_get_a_folder_each(cli):
    with output_folder(None, "results") as first:
        subprocess.run([*COMMAND, "benchmark", "--agents", "random", "--runs", "2"], check=True)
        assert not first.exists() and Path("results-2/results.json").exists()
    assert [path.name for path in Path().iterdir()] == ["results-2"], "no lock is left behind"


@pytest.mark.parametrize(
    ("claimed", "command"),
    [
        ("out", "benchmark --agents random --out out"),
        ("out", "train tracer --size 8 --out out"),
        ("out", "sweep s.toml --out out"),
        ("out.gif", "watch random --out out.gif"),
        ("sessions/S1.csv", "play --subject S1"),
    ],
)
def test_an_output_in_use_is_refused_before_the_work(cli, claimed, command):
    Path("s.toml").write_text('[grid]\nagent = ["random"]')
    with claim(claimed):
        meanwhile(cli, *command.split(), fails="another maze-gaze is writing")


def test_two_blocks_never_overwrite_each_other():
    first, second = (Block(list(generate_mazes(3, seed=0)), "S1") for _ in range(2))
    first.record(TRIAL, {})
    first.record(TRIAL, {})
    with pytest.raises(FileExistsError, match="playing twice"):
        second.record(TRIAL, {})
    assert len(read_scanpaths("sessions")) == 2


class Killed(BaseException):
    pass


@pytest.fixture
def killed_at(monkeypatch):
    """Call a function, but stop it as it is about to put its nth file in place."""

    def call(nth, function, *args):
        replace, renames = Path.replace, iter(range(1, 99))

        def dying(draft, target):
            if next(renames) == nth:
                raise Killed
            return replace(draft, target)

        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(Path, "replace", dying)
            function(*args)

    return call


@pytest.mark.parametrize("nth", [1, 2, 3])
def test_a_killed_import_can_be_run_again(cli, killed_at, nth):
    Path("in.csv").write_text("trial,x,y,duration_ms\n1,5,6,200\n1,7,8,300\n")
    killed_at(nth, cli, "import", "in.csv", "--out", "out.csv")
    cli("import", "in.csv", "--out", "out.csv")
    assert len(read_scanpaths("out.csv").fixations) == 2 and Path("out.quality.html").exists()


def test_the_companion_of_a_table_that_was_moved_is_not_replaced(simulated_people):
    write_scanpaths(simulated_people, "lab.csv")
    Path("lab.csv").rename("moved.csv")
    with pytest.raises(FileExistsError, match=r"lab\.json"):
        write_scanpaths(simulated_people.filter(subject="P0"), "lab.csv")


@pytest.mark.parametrize("done", [0, 1])
@pytest.mark.parametrize("nth", [1, 2])
def test_a_block_killed_while_saving_resumes(killed_at, nth, done):
    order = list(generate_mazes(3, seed=0))
    block = Block(order, "S1")
    for _ in range(done):
        block.record(TRIAL, {})
    killed_at(nth, block.record, TRIAL, {})
    assert not done or load_humans("sessions")
    block = Block(order, "S1")
    assert len(block.done) >= done
    while not block.finished:
        block.record(TRIAL, {})
    assert load_humans("sessions").mazes == order


def test_a_table_cut_short_is_refused(cli, simulated_people):
    write_scanpaths(simulated_people, "lab.csv")
    lines = Path("lab.csv").read_text().splitlines(keepends=True)
    Path("lab.csv").write_text("".join(lines[: len(lines) // 2]))
    cli("benchmark", "--agents", "random", "--humans", "lab.csv", fails="cut short")


def test_deep_nesting_is_named(cli):
    Path("deep.json").write_text("[" * 100_000)
    Path("deep.toml").write_text("a = " + "[" * 100_000)
    with pytest.raises(ValueError, match="nested too deeply"):
        load_mazes("deep.json")
    cli("sweep", "deep.toml", fails="nested too deeply")


@posix
@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("benchmark --agents random --runs 2", "results"),
        ("train tracer --size 8 --iterations 2 --probe 0 --out run", "checkpoint.pt"),
        ("train tracer --size 8 --iterations 2 --probe 4 --out run", "tfevents"),
        ("watch random --count 1 --out a.gif", "a.gif"),
        ("watch random --count 1 --out a.mp4", "a.mp4"),
    ],
)
def test_a_full_disk_names_the_file(command, file):
    """A limit on the size of files stands in for the disk."""
    limit = "import resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))"
    code = f"from maze_gaze_train.cli import main; {limit}; sys.exit(main(sys.argv[1:]))"
    done = subprocess.run([sys.executable, "-c", code, *command.split()], capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert file in done.stderr.splitlines()[-1]


@posix
@pytest.mark.parametrize("how", ["SIGTERM", "SIGKILL"])
def test_a_stopped_sweep_takes_its_jobs_with_it(how):
    Path("s.toml").write_text('[grid]\nagent = ["tracer"]\n[train]\nsize = 8\nminutes = 10\nprobe = 0')
    with subprocess.Popen([*COMMAND, "sweep", "s.toml"], stdout=subprocess.PIPE) as sweep:
        while not list(Path().glob("runs/s/*/tensorboard/*")):
            assert sweep.poll() is None
            time.sleep(0.05)
        time.sleep(0.5)
        sweep.send_signal(getattr(signal, how))
        sweep.communicate(timeout=60)  # the pipe closes only when the job has gone too
    assert list(Path().glob("runs/s/*/checkpoint.pt"))
    assert "interrupted" in next(Path("runs/s/logs").iterdir()).read_text()


def brightest_pixel(**variables):
    """In a new process, from the copy of the package in the working folder."""
    code = "import gymnasium as gym; env = gym.make('maze_gaze_env:MazeGaze-v0', fovea=None, disable_env_checker=True)"
    code += "; print(env.reset()[0]['image'].max())"
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    return float(subprocess.check_output([sys.executable, "-c", code], env=inherited | variables))


def test_an_edit_to_the_fovea_reaches_the_compiled_environment():
    package = Path(shutil.copytree(Path(maze_gaze_env.__file__).parent, "maze_gaze_env"))
    assert brightest_pixel() == 1
    source = package / "task/fovea.py"
    source.write_text(source.read_text("utf-8").replace("return image * m", "return 2 * image * m"), "utf-8")
    assert brightest_pixel() == 2


def test_the_environment_runs_with_nowhere_to_write():
    """A file in place of each folder stops root too."""
    shutil.copytree(Path(maze_gaze_env.__file__).parent, "maze_gaze_env", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("maze_gaze_env/task/__pycache__", "no-home"):
        Path(name).touch()
    assert brightest_pixel(HOME=str(Path("no-home").resolve()), XDG_CACHE_HOME="no-home/cache") == 1
