"""The examples and the docs' Python run, and the command line starts light."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from maze_gaze_train.cli import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text("utf-8")
]


@pytest.mark.parametrize(
    ("example", "says"),
    [
        ("environment", "on the exit: True"),
        ("stock_sb3", "stock PPO"),
        ("scenewalk_steps", "by hand"),
        ("visual_search", "moving eye"),
        ("my_training_loop", "from the ball"),
        ("single_file_ppo", "success"),
    ],
)
def test_examples(example, says, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [example, "3"])
    runpy.run_path(f"{ROOT}/examples/{example}.py")
    assert says in capsys.readouterr().out


def test_a_users_own_agent(cli, tmp_path):
    (tmp_path / "my_agent.py").write_bytes((ROOT / "examples/my_agent.py").read_bytes())
    assert "my_agent:make_agent" in cli("benchmark", "--agents", "my_agent:make_agent", "--runs", 2)


def test_the_example_of_a_network_runs_as_it_says(cli, tmp_path):
    source = (ROOT / "examples/my_network.py").read_text("utf-8")
    (tmp_path / "my_network.py").write_text(source)
    training, scoring = (line.split()[1:] for line in source.splitlines() if line.startswith("maze-gaze"))
    cli(*training[:-1], 5, "--no-compile", "--probe", 0)
    assert "ball" in cli(*scoring, "--runs", 2)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_in_the_docs(page):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S):
        exec(block, names)
    assert len(names) > 1


@pytest.mark.parametrize("command", [*COMMANDS, "train sim", "train sac", "train humanlike", "scenewalk fit"])
def test_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--help"])
    assert "maze-gaze" in capsys.readouterr().out


def test_without_the_agents_extra():
    Path("torch.py").write_text("raise ModuleNotFoundError(name='torch')")  # found first, from the working folder
    code = "import sys; from maze_gaze_train.cli import main; sys.exit(main(sys.argv[1:]))"
    done = subprocess.run([sys.executable, "-c", code, "watch", "sim"], capture_output=True, text=True)
    assert done.stderr.count("\n") == 1 and "[agents]" in done.stderr
    assert (
        subprocess.run([sys.executable, "-c", code, "benchmark", "--agents", "random", "--runs", "2"]).returncode == 0
    )
