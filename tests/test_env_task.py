"""The task's rules, against values worked out by hand."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from scipy import stats

from maze_gaze_env import Fovea, generate_mazes
from maze_gaze_env.task import noise

MAZE = generate_mazes(1, seed=0)[0]


def play(gazes, guesses=None, **settings):
    env = gym.make("MazeGaze-v0", **settings)
    env.reset(seed=0, options={"maze": MAZE})
    pixels = gazes if guesses is None else np.hstack([gazes, guesses])
    return [env.step(env.unwrapped.to_action(xy)) for xy in pixels]


def acuity(gaze, tau):
    y, x = np.mgrid[:39, :39]
    return np.exp(-np.hypot(x - gaze[0], y - gaze[1]) / tau)


def test_actions_span_one_and_a_half_mazes():
    env = gym.make("MazeGaze-v0").unwrapped
    assert env.to_pixels([[-1, 0], [1, 0.5]]).tolist() == [[-9.5, 19], [47.5, 33.25]]
    obs, info = env.reset(options={"maze": MAZE})
    assert env.to_pixels(obs["gaze"]) == pytest.approx(MAZE.entrance, abs=1e-5)
    assert info["exit"].tolist() == MAZE.exit.tolist()
    assert env.step([5, -5])[4]["gaze"].tolist() == [47.5, -9.5]
    assert env.reset(options={"gaze": (3.5, 100)})[1]["gaze"].tolist() == [3.5, 47.5]


def test_the_ball_runs_five_cells_a_step_and_stays():
    balls = [step[4]["ball"] for step in play(np.zeros((11, 2)))]
    assert np.array_equal(balls, MAZE.path[np.minimum(5 * np.arange(1, 12), len(MAZE.path) - 1)])
    assert play([(0, 0)], ball_speed=3)[0][4]["ball"] == pytest.approx(MAZE.path[1:3].mean(0))


def test_rewards():
    gazes, balls = (
        np.tile(MAZE.exit + np.array([3, 4]), (11, 1)),
        np.array([s[4]["ball"] for s in play(np.zeros((11, 2)))]),
    )

    def rewards(*args, **settings):
        return pytest.approx([step[1] for step in play(*args, **settings)], abs=1e-7)

    assert rewards(gazes, reward="dense") == [-25 / 57**2] * 11
    assert rewards(gazes, balls + 1, objective="sim", reward="dense") == [-2 / 57**2] * 11
    assert rewards(gazes, balls + 1, objective="hybrid", reward="dense") == [-45 / 57**2] * 11
    assert rewards(gazes) == [0] * 10 + [-275 / 57**2], "by default, no reward comes in time to locate the exit"
    assert rewards(gazes, balls + 1, objective="hybrid") == [0] * 10 + [-495 / 57**2]
    assert rewards(gazes, reward="sparse") == [0] * 11
    assert rewards(gazes - [1, 2], reward="sparse") == [0] * 10 + [1]
    back_and_forth = [*MAZE.path[[4, 2, 6]], (-9, -9), MAZE.exit, *MAZE.path[[13, 12]]]
    cell = 0.9 / (len(MAZE.path) - 1)
    assert rewards(back_and_forth, reward="progress") == [4 * cell, 0, 2 * cell, 0, 0, 0, 6 * cell]


def progress_returns(gaze_at, **settings):
    """Each of 1,000 episodes' returns, and whether it ended on the exit. `gaze_at(step, dynamics)` is in pixels."""
    envs = gym.make_vec("MazeGaze-v0", 1000, reward="progress", **settings)
    envs.reset(seed=0)
    dynamics, total = envs.unwrapped.dynamics, 0
    for step in range(1, dynamics.settings.saccades + 1):
        _, rewards, _, _, infos = envs.step(envs.unwrapped.to_action(gaze_at(step, dynamics)))
        total += rewards
    return total, infos["is_success"]


def test_progress_pays_next_to_nothing_to_the_blind():
    rng = np.random.default_rng(0)

    def round_the_border(step, dynamics):
        dx, dy = (dynamics.mazes.paths[:, 0] - 19).T
        angle = np.arctan2(dy, dx) + 2 * np.pi * step / 11
        ray = np.stack([np.cos(angle), np.sin(angle)], axis=1)
        return 19 + 19 * ray / abs(ray).max(1, keepdims=True)

    assert progress_returns(lambda *_: rng.uniform(-9.5, 47.5, (1000, 2)))[0].mean() < 0.05
    assert progress_returns(round_the_border)[0].mean() < 0.05
    assert progress_returns(lambda _, dynamics: dynamics.exits)[0].mean() < 0.05, "nor to a jump to the exit"


@pytest.mark.parametrize("settings", [{}, {"size": 40}, {"ball_speed": 17}, {"ball_speed": 3, "max_saccades": 45}])
def test_progress_pays_1_for_following_the_ball(settings):
    returns, succeeded = progress_returns(lambda step, dynamics: dynamics.track[:, step], **settings)
    assert succeeded.mean() > 0.99
    assert np.mean(abs(returns - 1) < 1e-9) > 0.99 and returns.max() < 1 + 1e-9


def test_progress_pays_for_each_step_on_the_exit():
    balls = MAZE.path[np.minimum(5 * np.arange(1, 12), len(MAZE.path) - 1)]
    away = np.vstack([balls[:9], (-9, -9), MAZE.exit])
    stays, leaves = ([step[1] for step in play(gazes, reward="progress")] for gazes in (balls, away))
    assert stays[-1] == stays[-2] == leaves[-1] > leaves[-2] == 0


@pytest.mark.parametrize(("size", "saccades"), [(8, 11), (20, 11), (40, 22), (128, 71)])
def test_the_ball_has_time_to_reach_the_exit_at_every_size(size, saccades):
    envs = gym.make_vec("MazeGaze-v0", 200, size=size)
    envs.reset(seed=0)
    dynamics = envs.unwrapped.dynamics
    assert dynamics.settings.saccades == saccades
    assert (dynamics.track[:, -1] == dynamics.exits).all(1).mean() >= 0.98


def test_relative_actions_and_motor_noise():
    env = gym.make("MazeGaze-v0", relative_actions=True)
    env.reset(options={"gaze": (10, 10)})
    assert env.step([0.2, -0.2])[4]["gaze"] == pytest.approx([15.7, 4.3])
    envs = gym.make_vec("MazeGaze-v0", 2000, motor_noise=0.1)
    for amplitude in (0, 5, 15):
        envs.reset(seed=amplitude, options={"gaze": (19 - amplitude, 19)})
        assert envs.step(np.zeros((2000, 2)))[4]["gaze"].std(0) == pytest.approx([0.1 * amplitude] * 2, rel=0.05)


def test_the_fovea_without_noise():
    seen = play([(7.3, 20.1)], fovea=Fovea(tau=5, noise=0))[0][0]["image"][0]
    assert seen == pytest.approx(MAZE.image * acuity((7.3, 20.1), 5), abs=1e-5)
    assert np.array_equal(play([(0, 0)], fovea=None)[0][0]["image"][0], MAZE.image)


@pytest.mark.parametrize(
    ("fovea", "tau", "sd"), [("paper", 8, lambda m: 0.05**0.5), ("released", 5, lambda m: 0.05 * (1 - m))]
)
def test_the_noise_is_normal_and_fresh_for_each_pixel_episode_and_step(fovea, tau, sd):
    envs, m = gym.make_vec("MazeGaze-v0", 100, fovea=fovea), acuity((19, 19), tau)
    envs.reset(seed=0, options={"maze": MAZE})
    seen = np.array([envs.step(np.zeros((100, 2)))[0]["image"][:, 0] for _ in range(2)])
    z = (seen - MAZE.image * m)[..., m < 0.8] / np.broadcast_to(sd(m), m.shape)[m < 0.8]
    assert (z.mean(), z.std(), stats.kurtosis(z, None)) == pytest.approx((0, 1, 0), abs=0.02)
    for axis in range(3):
        assert abs((z * np.roll(z, 1, axis)).mean()) < 0.01


@pytest.mark.parametrize(("fovea", "tau", "sd"), [("paper", 8, 0.05**0.5), ("released", 5, 0.05)])
def test_a_decoder_that_knows_the_noise_learns_no_more_of_the_far_maze_than_the_fovea_allows(fovea, tau, sd):
    envs, m = gym.make_vec("MazeGaze-v0", 1500, fovea=fovea), acuity((-9.5, -9.5), tau)
    seen = envs.reset(seed=0, options={"gaze": (-9.5, -9.5)})[0]["image"][:, 0]
    truth, quantum, wins, allowed = envs.unwrapped.dynamics.mazes.images, noise.quantum(sd), [], []
    for y, x in zip(*np.nonzero((m < sd / 20) & (np.indices(m.shape).sum(0) % 2 == 1)), strict=True):
        table = noise.QUANTILES * sd * (1 - m[y, x] * (fovea == "released"))
        edges = seen[:, y, x] + np.array([[-quantum / 2], [quantum / 2]])
        # How many of the table's entries would give this very value, if the pixel were wall and if open.
        wall, passage = (np.diff(np.searchsorted(table + shift, edges), axis=0)[0] for shift in (0, m[y, x]))
        says_open = (passage > wall) + 0.5 * (passage == wall)
        wins.append(
            (says_open[truth[:, y, x] == 1].sum(), (1 - says_open)[truth[:, y, x] == 0].sum(), truth[:, y, x].sum())
        )
        allowed.append(stats.norm.cdf(m[y, x] / sd / 2))
    hits, rejections, passages = np.sum(wins, axis=0)
    assert (hits / passages + rejections / (1500 * len(wins) - passages)) / 2 < np.mean(allowed) + 0.003
    assert np.array_equal(seen, np.round(seen / quantum) * quantum)


@pytest.mark.parametrize(
    ("action", "message"),
    [([np.nan, 0], "NaN"), ([0, np.inf], "infinity"), ([0, 0, 0], r"shape \(2,\), not \(3,\)"), (0.5, "shape")],
)
def test_a_bad_action_is_named_and_changes_nothing(action, message):
    env = gym.make("MazeGaze-v0")
    env.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        env.step(action)
    assert env.step([0, 0])[0]["time"] == pytest.approx(1 / 11)


def test_stepping_needs_an_episode():
    env = gym.make("MazeGaze-v0", max_saccades=1).unwrapped
    with pytest.raises(ResetNeeded, match="no episode"):
        env.step([0, 0])
    env.reset()
    env.step([0, 0])
    with pytest.raises(ResetNeeded, match="over"):
        env.step([0, 0])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fovea": "sharp"}, "unknown fovea"),
        ({"saccades": 3}, "unknown setting"),
        ({"max_saccades": 0}, "max_saccades"),
        ({"size": 200}, "size"),
        ({"relative_actions": "no"}, "True or False"),
        ({"mazes": [MAZE], "layers": 3}, "shape generated mazes"),
        ({"mazes": [MAZE], "turn_probability": 0.1}, "shape generated mazes"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        gym.make("MazeGaze-v0", **settings)


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_an_unknown_setting_is_refused_in_the_words_that_torchrl_looks_for(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        make("MazeGaze-v0", frameskip=1)


def test_a_maze_of_another_size(toy_maze):
    with pytest.raises(ValueError, match="4 cells a side"):
        gym.make("MazeGaze-v0").reset(options={"maze": toy_maze})
    assert gym.make("MazeGaze-v0", mazes=[toy_maze]).reset()[0]["image"].shape == (1, 7, 7)
