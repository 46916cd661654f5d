import gymnasium as gym
import imageio.v2 as imageio
import numpy as np
import pygame
import pytest
from gymnasium.utils.env_checker import check_env

from maze_gaze_agents import load_agent
from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_env import generate_mazes
from maze_gaze_env.support import palette
from maze_gaze_env.task.fovea import FOVEAS
from maze_gaze_env.task.settings import Settings
from maze_gaze_train.commands.watch import frames_of


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)


def test_a_frame_shows_the_gaze_and_takes_nothing_from_the_episode():
    env, twin = gym.make("MazeGaze-v0", render_mode="rgb_array"), gym.make("MazeGaze-v0")
    env.reset(seed=0), twin.reset(seed=0)
    before = env.render()
    assert np.array_equal(env.step([0, 0])[0]["image"], twin.step([0, 0])[0]["image"])
    middle = np.s_[238:258, 206:226]
    assert [(frame[middle] == pygame.Color(palette.GAZE)[:3]).all(2).any() for frame in (before, env.render())] == [
        False,
        True,
    ]


def test_rendering_survives_close_and_other_environments_quitting_pygame():
    env = gym.make("MazeGaze-v0", render_mode="rgb_array")
    env.reset(seed=0)
    frame = env.render()
    env.close()
    pygame.quit()
    assert np.array_equal(env.render(), frame)
    envs = gym.make_vec("MazeGaze-v0", 2, render_mode="rgb_array")
    envs.reset(seed=0)
    assert np.array_equal(envs.render()[0], frame)


def test_record_video(tmp_path):
    pytest.importorskip("moviepy", reason="moviepy needs an older Pillow, so only `make test-lowest` has it")
    env = gym.wrappers.RecordVideo(gym.make("MazeGaze-v0", render_mode="rgb_array"), tmp_path / "video")
    env.reset(seed=0)
    for _ in range(11):
        env.step(env.action_space.sample())
    env.close()
    assert len(imageio.mimread(next((tmp_path / "video").glob("*.mp4")))) == 12


@pytest.mark.parametrize(
    ("agent", "file", "panels"), [("random", "a.gif", 2), ("sim", "a.mp4", 2), ("scenewalk", "a.gif", 5)]
)
def test_watch_writes_videos(cli, agent, file, panels):
    cli("watch", agent, "--out", file, "--count", 1)
    frames = imageio.mimread(file)
    assert (len(frames), frames[0].shape[1]) == (12, 432 * panels)
    cli("watch", agent, "--out", file, fails="already exists")


def test_a_gif_keeps_its_frames_colours(cli):
    cli("watch", "path-follower", "--out", "a.gif", "--count", 2, "--fovea", "released")
    drawn = list(
        frames_of(Adapter(load_agent("path-follower")), generate_mazes(2, seed=0), Settings(FOVEAS["released"]), seed=0)
    )
    for frame, stored in zip(drawn, imageio.mimread("a.gif"), strict=True):
        assert abs(stored[..., :3] - frame.astype(int)).max(2).mean() < 5


@pytest.mark.skipif("sys.platform != 'linux'", reason="other systems always have a display")
def test_gymnasiums_checker_passes_with_no_display():
    with pytest.warns(UserWarning, match="no display"):
        check_env(gym.make("MazeGaze-v0").unwrapped)


@pytest.mark.skipif("sys.platform != 'linux'", reason="other systems always have a display")
@pytest.mark.parametrize("command", [["play"], ["watch", "random"]])
def test_no_display_is_said_in_one_line(cli, command):
    cli(*command, fails="there is no display")
