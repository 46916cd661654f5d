"""What must work with no extra. Each test runs in a new process, in which the extras' modules cannot be imported."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from maze_gaze_train.commands.messages import EXTRAS

EXTRA_MODULES = [*EXTRAS["lab"].split(), *EXTRAS["agents"].split(), "requests"]

# Not by putting None in `sys.modules`, which some libraries take to mean that a module has been imported.
BLOCKING = """
import sys
from importlib.machinery import PathFinder

class Blocking(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in {blocked} else super().find_spec(name, path, target)

sys.meta_path[sys.meta_path.index(PathFinder)] = Blocking
"""

# In place of a person: move, click and press Space in every other frame, and print the text that is drawn.
PLAYER = """
import pygame
from maze_gaze_env.play import screen

def events():
    return [
        pygame.Event(pygame.MOUSEMOTION, pos=(300, 300)),
        pygame.Event(pygame.MOUSEBUTTONDOWN, pos=(300, 300), button=pygame.BUTTON_LEFT),
        pygame.Event(pygame.KEYDOWN, key=pygame.K_SPACE),
    ]

frames = iter([[], events()] * 10_000)
pygame.event.get = lambda: next(frames)
write = screen.write

def noted(surface, text, *rest):
    print(text)
    write(surface, text, *rest)

screen.write = noted
"""


def without_extras(code, but=()):
    blocked = [name for name in EXTRA_MODULES if name not in but]
    variables = os.environ | {"SDL_VIDEODRIVER": "dummy"}
    command = [sys.executable, "-c", BLOCKING.format(blocked=blocked) + code]
    return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=300)


def maze_gaze(arguments, but=()):
    return without_extras(f"{PLAYER}\nfrom maze_gaze_train.cli import main\nsys.exit(main({arguments.split()}))", but)


def test_the_environment_and_both_render_modes():
    result = without_extras("""
import gymnasium as gym
for mode in ("rgb_array", "human"):
    env = gym.make("maze_gaze_env:MazeGaze-v0", render_mode=mode, mazes="benchmark")
    env.reset(seed=0)
    env.step(env.action_space.sample())
    print(type(env.render()).__name__)
    env.close()
envs = gym.make_vec("MazeGaze-v0", 2, render_mode="rgb_array")
envs.reset(seed=0)
print(len(envs.render()))
""")
    assert result.stdout.split() == ["ndarray", "NoneType", "2"], result.stderr


@pytest.mark.parametrize(("flags", "installed"), [("", []), ("--free", []), ("", ["torch"])])
def test_play_goes_through_its_review_to_the_end(flags, installed):
    result = maze_gaze(f"play --count 1 {flags}", but=installed)
    assert result.returncode == 0, result.stderr
    assert "Pink: path-follower" in result.stdout
    assert "That was the last maze" in result.stdout


@pytest.mark.parametrize("arguments", ["watch random --count 1 --fps 100", "data --help"])
def test_other_commands_that_need_no_extra(arguments):
    result = maze_gaze(arguments)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    "arguments",
    ["play --subject S1", "play --mazes li2022", "watch random --out a.gif", "watch random --out a.mp4"],
)
def test_a_missing_extra_is_one_line_before_anything_is_shown(arguments):
    result = maze_gaze(arguments)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert 'pip install ".[lab]"' in line
    assert result.stdout == ""
    assert not [path for path in Path().rglob("*") if path.is_file()]
