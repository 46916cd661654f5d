"""One episode in plain, slow NumPy, and tests that the compiled kernels do the same."""

import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from maze_gaze_env import Fovea, generate_mazes
from maze_gaze_env.support.elementary import exp32, exp64, log64
from maze_gaze_env.task import noise
from maze_gaze_env.task.ball import Ball

WORD = 2**64


def splitmix64(key, position):
    """The random word at any position of the stream `key`."""
    z = (key + (position + 1) * 0x9E3779B97F4A7C15) % WORD
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9 % WORD
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB % WORD
    return z ^ (z >> 31)


def normals(key, first_word, count):
    """Each 16 bits of the stream, lowest first, choose one of 65,536 equally likely slices of the normal."""
    slices = []
    for i in range(count):
        word_number, quarter = divmod(i, 4)
        word = splitmix64(key, first_word + word_number)
        slices.append((word >> (16 * quarter)) % 2**16)
    return stats.norm.ppf((np.array(slices) + 0.5) / 2**16)


class PlainEpisode:
    def __init__(self, maze, seed, fovea, budget, ball_speed, turn_cost, motor_noise, relative_actions):
        self.maze = maze
        self.fovea = fovea
        self.budget = budget
        self.ball_speed = ball_speed
        self.turn_cost = turn_cost
        self.motor_noise = motor_noise
        self.relative_actions = relative_actions
        self.center = maze.size - 1
        self.radius = 1.5 * self.center
        self.key = int(np.random.default_rng(seed).random() * 2**53)
        self.step = 0
        self.gaze = maze.entrance.astype(float)

    def saccade(self, action):
        self.step += 1
        origin = self.gaze if self.relative_actions else self.center
        aim = self.within_field(origin + self.radius * np.clip(action, -1, 1))
        amplitude = math.dist(aim, self.gaze)
        error = self.motor_noise * amplitude * normals(self.key, first_word=-1 - self.step, count=2)
        self.gaze = self.within_field(aim + error)

    def within_field(self, position):
        return np.clip(position, self.center - self.radius, self.center + self.radius)

    def ball(self):
        """Time is counted in pixels of path. The ball arrives at each cell, and leaves a corner only after a wait."""
        path = self.maze.path
        times = [0]
        places = [path[0]]
        for i in range(1, len(path)):
            times.append(times[-1] + 2)
            places.append(path[i])
            is_corner = i + 1 < len(path) and (path[i + 1] != path[i - 1]).all()
            if is_corner:
                times.append(times[-1] + 2 * self.turn_cost)
                places.append(path[i])
        return [np.interp(self.ball_speed * self.step, times, axis) for axis in np.transpose(places)]

    def seen(self):
        """Before rounding."""
        image = self.maze.image
        y, x = np.indices(image.shape)
        distance = np.hypot(x - self.gaze[0], y - self.gaze[1])
        if self.fovea.tau is None:
            acuity = np.ones(image.shape)
        else:
            acuity = np.exp(-distance / self.fovea.tau)

        words_per_image = math.ceil(image.size / 4)
        epsilon = self.fovea.noise * normals(self.key, self.step * words_per_image, image.size).reshape(image.shape)
        if self.fovea.clear_center:
            epsilon *= 1 - acuity
        return image * acuity + epsilon

    def in_action_units(self, position):
        return (position - self.center) / self.radius


def check_alike(plain, obs, info, row):
    assert info["gaze"][row] == pytest.approx(plain.gaze, abs=1e-4)
    assert info["ball"][row] == pytest.approx(plain.ball(), abs=1e-4)
    assert info["exit"][row] == pytest.approx(plain.maze.exit)
    assert info["is_success"][row] == (math.dist(plain.gaze, plain.maze.exit) <= 3)
    assert obs["gaze"][row] == pytest.approx(plain.in_action_units(plain.gaze), abs=1e-5)
    assert obs["entrance"][row] == pytest.approx(plain.in_action_units(plain.maze.entrance), abs=1e-6)
    assert obs["time"][row] == pytest.approx([plain.step / plain.budget])

    seen = obs["image"][row, 0]
    quantum = noise.quantum(plain.fovea.noise)
    assert abs(seen - plain.seen()).max() <= quantum / 2 + 1e-5
    assert np.array_equal(seen, np.round(seen / quantum) * quantum)


@pytest.mark.parametrize("fovea", [Fovea(), Fovea(5, 0.05, clear_center=True), Fovea(2, 0), Fovea(None, 1.5)], ids=str)
@pytest.mark.parametrize(
    ("size", "motor"),
    [
        (20, {"ball_speed": 10, "turn_cost": 0, "motor_noise": 0, "relative_actions": False}),
        (9, {"ball_speed": 3, "turn_cost": 0, "motor_noise": 0.2, "relative_actions": True}),
        (12, {"ball_speed": 7, "turn_cost": 1.3, "motor_noise": 0, "relative_actions": False}),
    ],
)
def test_the_kernels_step_as_the_plain_episode_does(fovea, size, motor):
    budget = 6
    mazes = generate_mazes(3, seed=0, size=size)
    envs = gym.make_vec("MazeGaze-v0", 3, fovea=fovea, size=size, max_saccades=budget, reward="dense", **motor)
    obs, info = envs.reset(seed=7, options={"maze": mazes})
    episodes = [PlainEpisode(maze, 7 + row, fovea, budget, **motor) for row, maze in enumerate(mazes)]
    for row, plain in enumerate(episodes):
        check_alike(plain, obs, info, row)

    rng = np.random.default_rng(0)
    for _ in range(budget):
        actions = rng.uniform(-1.2, 1.2, (3, 2))
        actions[0] = episodes[0].in_action_units(mazes[0].exit + rng.uniform(-3, 3, 2))  # on the exit, or just off
        obs, rewards, terminated, _, info = envs.step(actions)
        for row, plain in enumerate(episodes):
            plain.saccade(actions[row])
            check_alike(plain, obs, info, row)
            miss_in_fields = math.dist(plain.gaze, plain.maze.exit) / (2 * plain.radius)
            assert rewards[row] == pytest.approx(-(miss_in_fields**2), abs=1e-5)
            assert terminated[row] == (plain.step == budget)


@given(st.integers(0, 1000), st.floats(0, 30), st.floats(0, 9))
def test_the_ball_waits_at_turns(seed, speed, turn_cost):
    mazes = generate_mazes(2, seed)
    for maze, track in zip(mazes, Ball(speed, turn_cost).track(mazes.paths, 70), strict=True):
        plain = PlainEpisode(maze, 0, Fovea(), 70, speed, turn_cost, motor_noise=0, relative_actions=False)
        for plain.step in (0, 1, 3, 31, 32, 70):
            assert track[plain.step] == pytest.approx(plain.ball(), abs=1e-4)


@pytest.mark.parametrize("first", [0, 1000, -5])
def test_the_stream_of_bits(first):
    words = np.empty(8, np.uint64)
    noise.fill_bits(np.uint64(12345), first, words)
    assert words.tolist() == [splitmix64(12345, first + i) for i in range(8)]


@pytest.mark.parametrize("sd", [0.001, 0.05, 0.22, 3, 1000])
def test_the_quantum_is_the_greatest_power_of_two_within_a_twelfth_of_the_noise(sd):
    assert noise.quantum(sd) == max(2.0**power for power in range(-30, 30) if 2.0**power <= sd / 12)


@given(st.floats(-60, 0, width=32))
def test_the_kernels_exp_in_single_precision(x):
    assert exp32(np.float32(x)) == pytest.approx(math.exp(x), rel=5e-6, abs=0)


@given(st.floats(-699, 0), st.floats(1e-307, 1e307))
def test_the_kernels_exp_and_log_in_double_precision(x, y):
    assert exp64(x) == pytest.approx(math.exp(x), rel=1e-13, abs=0)
    assert log64(y) == pytest.approx(math.log(y), rel=1e-14, abs=1e-15)
