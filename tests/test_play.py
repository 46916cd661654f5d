"""`maze-gaze play` in a real window, driven by xdotool under Xvfb."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageColor, ImageGrab

from maze_gaze_env import generate_mazes, read_scanpaths
from maze_gaze_env.mazes.order import trial_order
from maze_gaze_env.mazes.solving import reachable
from maze_gaze_env.play import Block
from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.support import palette

ORDER = trial_order(generate_mazes(2, seed=0), repeats=1, seed=0, subject="Zoë/1")


class Player:
    def __init__(self, display, *flags):
        self.display, self.env = (
            display,
            os.environ | {"DISPLAY": display, "SDL_VIDEODRIVER": "x11", "SDL_VIDEO_WINDOW_POS": "0,0"},
        )
        command = ["play", "--subject", "Zoë/1", "--count", "2", "--agent", "path-follower", *flags]
        self.process = subprocess.Popen([sys.executable, "-m", "maze_gaze_train", *command], env=self.env)
        self.center, self.scale = np.array([360, 400]), 15
        self.until(lambda: self.shows(palette.GAZE), "instructions")

    def do(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.env, check=True)

    def point(self, xy):
        self.do("mousemove", *(self.center + (xy - 19) * self.scale))

    def shows(self, colour):
        return (np.array(ImageGrab.grab(xdisplay=self.display)) == ImageColor.getrgb(colour)).all(2).any()

    def until(self, condition, name):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline and self.process.poll() is None, f"never saw the {name}"
            time.sleep(0.05)
        ImageGrab.grab(xdisplay=self.display).save(f"{name}.png")

    def begin_trial(self):
        self.do("mousemove", *self.center, "click", 1)
        self.until(lambda: self.shows(palette.ENTRANCE) and not self.shows(palette.PATH), "trial")
        time.sleep(0.4)

    def solve(self, maze):
        self.begin_trial()
        for xy in maze.path[[4, 9, -1]]:
            self.point(xy)
            self.do("click", 1)
        self.do("key", "space")
        self.until(lambda: self.shows(palette.PATH) and self.shows(palette.RIVAL), "review")


@pytest.fixture
def start():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1000x800x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        display, players = ":" + server.stdout.readline().strip(), []
        yield lambda *flags: players.append(Player(display, *flags)) or players[-1]
        for player in players:
            player.process.kill()
            player.process.wait()
        server.terminate()


def test_a_killed_block_resumes_in_a_resized_window_and_is_benchmarked(start, cli):
    player = start()
    player.solve(ORDER[0])
    player.begin_trial()
    player.process.kill()
    player.process.wait()
    assert len(read_scanpaths("sessions")) == 1

    player = start()
    player.do("search", "--onlyvisible", "--class", ".", "windowsize", 1000, 500)
    player.center, player.scale = np.array([500, 250]), 9
    time.sleep(0.5)
    player.solve(ORDER[1])
    player.do("key", "Escape")
    assert player.process.wait(30) == 0

    scanpaths = read_scanpaths("sessions")
    assert (scanpaths.device, scanpaths.subjects) == ("mouse", ["Zoë/1"])
    for trial, maze in zip(scanpaths, ORDER, strict=True):
        assert scanpaths.mazes[trial.stimulus] == maze
        assert trial.xy == pytest.approx(maze.path[[0, 4, 9, -1]], abs=0.2)
    assert "1 subject (" in cli("benchmark", "--agents", "random", "--humans", "sessions")


def test_free_mode_follows_the_pointer(start):
    player = start("--free")
    player.begin_trial()
    for xy in ORDER[0].path[[5, 12, -1]]:
        player.point(xy)
        time.sleep(0.5)
    player.do("click", 1)
    player.until(lambda: player.shows(palette.PATH), "review")
    (trial,) = read_scanpaths("sessions")
    for xy in ORDER[0].path[[0, 5, 12, -1]]:
        assert np.linalg.norm(trial.xy - xy, axis=1).min() < 0.5


def test_another_block_never_replaces_a_subjects_file():
    Block(ORDER, "S1").record(Trial("", "", "", np.zeros((1, 2)), np.zeros(1), np.ones(1)), {})
    saved = Path("sessions/S1.csv").read_bytes()
    with pytest.raises(FileExistsError, match="another block"):
        Block(ORDER[::-1], "S1")
    assert Path("sessions/S1.csv").read_bytes() == saved
    assert len(Block(ORDER, "S1").done) == 1


def test_each_subject_has_her_own_order_and_a_block_keeps_the_one_that_it_began_in(cli, monkeypatch):
    blocks = []
    monkeypatch.setattr("maze_gaze_env.play.Game.run", lambda game: blocks.append(game.block))
    for flags in (["A"], ["B"], ["C", "--same-order"], ["D", "--same-order"]):
        cli("play", "--no-feedback", "--subject", *flags)
    a, b, c, d = (block.order for block in blocks)
    assert set(a) == set(b) == set(c) and a != b != c == d

    blocks[-1].record(Trial("", "", "", np.zeros((1, 2)), np.zeros(1), np.ones(1)), {})
    cli("play", "--no-feedback", "--subject", "D")
    assert blocks[-1].order == d and len(blocks[-1].done) == 1


def test_a_level_is_played_with_its_own_mazes_fovea_and_looks(cli, monkeypatch):
    games = []
    monkeypatch.setattr("maze_gaze_env.play.Game.run", lambda game: games.append(game))
    cli("play", "--no-feedback", "--env", "MazeGaze-Branching-v0")
    (game,) = games
    assert (game.looks, game.fovea.tau) == (16, 2.5)
    assert len(reachable(game.block.maze.image, [tuple(game.block.maze.entrance)])) > len(game.block.maze.path)
