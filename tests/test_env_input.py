"""What the environment and its types take from a user, and how they refuse the rest."""

from dataclasses import dataclass
from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest

from maze_gaze_env import Fovea, Maze, UserError, generate_mazes
from maze_gaze_env.datasets import load_humans
from maze_gaze_env.mazes import MazeGenerator
from maze_gaze_env.mazes.order import trial_order
from maze_gaze_env.scanpaths import Screen, metrics
from maze_gaze_env.task.settings import Settings

MAZES = generate_mazes(2, seed=0)
LINE = [(0, 0), (4, 0), (8, 0)]


def single(**settings):
    env = gym.make("MazeGaze-v0", **settings).unwrapped
    env.reset(seed=0)
    return env


def batch(**settings):
    envs = gym.make_vec("MazeGaze-v0", 2, **settings)
    envs.reset(seed=0)
    return envs


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        (Fovea(np.float32(5), np.int64(0), 1), Fovea(5.0, 0.0, True)),
        (Fovea(Fraction(5, 2), False, np.False_), Fovea(2.5, 0.0, False)),
        (MazeGenerator(np.int16(12), np.uint8(3), 1), MazeGenerator(12, 3, 1.0)),
        (Screen(1920.0, np.int32(1080), 53, np.float64(60)), Screen(1920, 1080, 53.0, 60.0)),
        (
            Settings(max_saccades=True, ball_speed=3, relative_actions=0, reward=np.str_("dense")),
            Settings(max_saccades=1, ball_speed=3.0, relative_actions=False, reward="dense"),
        ),
    ],
)
def test_any_equal_number_becomes_the_annotated_type(given, plain):
    assert repr(given) == repr(plain)


def test_a_subclass_of_fovea_is_a_fovea():
    @dataclass(frozen=True)
    class Named(Fovea):
        name: str = "mine"

    fovea = Named(tau=3)
    assert single(fovea=fovea).dynamics.settings.fovea is fovea


def test_numpy_integers_are_seeds():
    expected = single().maze
    env = single()
    env.reset(seed=np.int64(0))
    assert env.maze == expected
    for seed in (np.uint8(0), np.array([0, 1])):
        envs = batch()
        envs.reset(seed=seed)
        assert envs.dynamics.mazes[0] == expected


MISTAKES = [
    ("tau must be a number of at least 0.01", lambda: Fovea(tau=0)),
    ("tau must be a number", lambda: Fovea(tau="5")),
    ("noise must be a number", lambda: Fovea(noise=np.nan)),
    ("clear_center must be True or False", lambda: Fovea(clear_center=2)),
    ("unknown setting of the fovea 'sigma'", lambda: single(fovea={"sigma": 1})),
    ("unknown fovea 5", lambda: single(fovea=5)),
    ("size must be a whole number", lambda: single(size="20")),
    ("size must be a whole number from 8 to 128", lambda: single(size=0)),
    ("max_saccades must be a whole number", lambda: single(max_saccades=2.5)),
    ("mazes is empty", lambda: single(mazes=MAZES[:0])),
    ("a seed must be", lambda: single().reset(seed=-1)),
    ("a seed must be", lambda: single().reset(seed=1.5)),
    ("a seed must be", lambda: batch().reset(seed=-1)),
    ("a seed must be", lambda: batch().reset(seed=1.5)),
    ("a seed must be", lambda: batch().reset(seed=[0, "1"])),
    ("a seed must be", lambda: generate_mazes(1, seed=-1)),
    ("a seed must be", lambda: generate_mazes(1, seed="one")),
    ("a seed must be", lambda: trial_order(MAZES, 1, seed=-1)),
    ("an action must be numbers", lambda: single().step("left")),
    ("an action must be numbers", lambda: single().step({"gaze": (0, 0)})),
    ("an action must be numbers", lambda: batch().step([[0, 0], [0]])),
    ("a position must be numbers", lambda: single().to_action([[0, 0], [0]])),
    ("options must be a mapping", lambda: single().reset(options=MAZES[0])),
    ("options must be a mapping", lambda: batch().reset(options=MAZES[0])),
    ("the option maze takes a Maze", lambda: batch().reset(options={"maze": {"a": 1, "b": 2}})),
    ("the first gaze must be", lambda: single().reset(options={"gaze": "middle"})),
    ("the first gaze must be", lambda: batch().reset(options={"gaze": [(0, 0), (0,)]})),
    ("reset_mask must be", lambda: batch().reset(options={"reset_mask": [True, [True]]})),
    ("a maze's image must be numbers", lambda: Maze([[1, 1, 1], [1]], LINE)),
    ("a maze's path must be numbers", lambda: Maze(MAZES[0].image, [(0, 0), (2,)])),
    ("give both, or neither", lambda: Screen(1920, 1080, width_cm=53)),
    ("width_px must be a whole number from 1 to 20,000", lambda: Screen(0, 1080)),
    ("a scanpath must be numbers", lambda: metrics.area([(0, 0), (1,)], LINE)),
    ("one for each fixation", lambda: metrics.multimatch(LINE, LINE, durations=([1], [1]))),
    ("screen must be", lambda: metrics.multimatch(LINE, LINE, screen=39)),
    ("humans must be", lambda: load_humans(3)),
]


@pytest.mark.parametrize(("message", "mistake"), MISTAKES, ids=[message for message, _ in MISTAKES])
def test_a_mistake_is_named(message, mistake):
    with pytest.raises(UserError, match=message):
        mistake()
