"""`TorchEnv` against the NumPy environment, and its gradients."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.error import ResetNeeded
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from maze_gaze_agents import TorchEnv
from maze_gaze_env import Fovea, UserError, generate_mazes
from maze_gaze_env.task.noise import quantum

N = 3
QUIET = [Fovea(8, 0), Fovea(2, 0, clear_center=True), None]
SETTINGS = st.fixed_dictionaries(
    {
        "fovea": st.sampled_from(QUIET),
        "max_saccades": st.sampled_from([None, 1, 4]),
        "objective": st.sampled_from(["exit", "sim", "hybrid"]),
        "reward": st.sampled_from(["delayed", "dense", "sparse", "progress"]),
        "ball_speed": st.sampled_from([10, 3, 0, 17]),
        "turn_cost": st.sampled_from([0, 1.3]),
        "relative_actions": st.booleans(),
        "autoreset_mode": st.sampled_from(["NextStep", "SameStep"]),
    }
)
MAZES = st.sampled_from(
    [{}, {"size": 9, "layers": 3}, {"size": 8, "turn_probability": 0.6}, {"mazes": generate_mazes(4, 1, size=8)}]
)


def assert_alike(tensors, arrays):
    if isinstance(arrays, dict):
        assert tensors.keys() == arrays.keys()
        for name in arrays.keys() - {"final_obs", "final_info"}:
            assert_alike(tensors[name], arrays[name])
    elif isinstance(arrays, tuple):
        for pair in zip(tensors, arrays, strict=True):
            assert_alike(*pair)
    else:
        assert tensors.dtype == (torch.bool if arrays.dtype == bool else torch.float32)
        np.testing.assert_allclose(tensors, arrays, atol=1e-4)


def near_the_ball(envs, rng):
    """Actions that earn every kind of reward now and then, and sometimes leave the box."""
    dynamics = envs.dynamics
    ball = dynamics.track[dynamics.rows, np.minimum(dynamics.steps + 1, dynamics.budget)]
    gaze = envs.to_action(ball + rng.normal(size=(N, 2)) * rng.choice([0.3, 0.3, 0.3, 40], (N, 1)))
    if dynamics.settings.relative_actions:
        gaze -= envs.to_action(dynamics.gaze)
    guess = rng.uniform(-1.2, 1.2, (N, 2))
    return np.hstack([gaze, guess])[:, : dynamics.settings.action_size].astype(np.float32)


@settings(max_examples=80)
@given(SETTINGS, MAZES, st.booleans())
def test_without_noise_it_steps_as_numpy_does(task, mazes, out_of_step):
    ours, theirs = TorchEnv(N, **task, **mazes), gym.make_vec("MazeGaze-v0", N, **task, **mazes)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert_alike(ours.reset(seed=5), theirs.reset(seed=5))
    rng = np.random.default_rng(0)
    for step in range(26):
        if out_of_step and step in (2, 5):
            mask = np.arange(N) == step % N - 1
            assert_alike(
                ours.reset(options={"reset_mask": torch.tensor(mask), "gaze": torch.tensor([3.0, 4.0])}),
                theirs.reset(options={"reset_mask": mask, "gaze": (3, 4)}),
            )
        actions = near_the_ball(theirs, rng)
        found, expected = ours.step(torch.tensor(actions)), theirs.step(actions)
        assert_alike(found, expected)
        for row in np.flatnonzero(expected[4].get("_final_obs", [])):
            assert_alike(
                {name: batch[row] for name, batch in found[4]["final_obs"].items()}, expected[4]["final_obs"][row]
            )
            assert_alike(found[4]["final_info"]["gaze"][row], expected[4]["final_info"]["gaze"][row])


@pytest.mark.parametrize("fovea", ["paper", "released"])
def test_with_noise_it_agrees_in_distribution(fovea):
    maze, n, found = generate_mazes(1, seed=0, size=8)[0], 3000, []
    for envs in (make(n, fovea=fovea, size=8, motor_noise=0.1) for make in (TorchEnv, numpy_envs)):
        first, _ = envs.reset(seed=0, options={"maze": maze, "gaze": (3, 2)})
        second, _, _, _, info = envs.step(np.zeros((n, 2)))
        pixels = [np.asarray(obs["image"])[:, 0, y, x] for obs in (first, second) for x, y in [(2, 2), (5, 5), (14, 9)]]
        found.append(np.array([*pixels, *np.asarray(info["gaze"]).T]))
    step = quantum(envs.dynamics.settings.fovea.noise)  # NumPy rounds what is seen, which would have no gradient
    found[0][:6] = np.round(found[0][:6] / step) * step
    assert min(stats.ks_2samp(*pair).pvalue for pair in zip(*found, strict=True)) > 0.001
    assert np.corrcoef(found[0]) == pytest.approx(np.corrcoef(found[1]), abs=0.1)


def numpy_envs(n, **settings):
    return gym.make_vec("MazeGaze-v0", n, **settings)


def test_a_seed_fixes_the_noise_and_each_episode_has_its_own():
    envs, options = TorchEnv(2), {"maze": generate_mazes(1, seed=0)[0]}
    first, again, later = (envs.reset(seed=seed, options=options)[0]["image"] for seed in (0, 0, None))
    assert torch.equal(first, again) and not torch.equal(first, later) and not torch.equal(*first)


@pytest.mark.parametrize(
    "task",
    [
        {"fovea": "paper", "reward": "dense"},
        {"fovea": "released", "objective": "hybrid", "relative_actions": True, "motor_noise": 0.1, "turn_cost": 1},
    ],
)
def test_gradcheck_through_time(task):
    envs = TorchEnv(2, size=8, max_saccades=3, **task)

    def episode(actions):
        envs.reset(seed=0)
        steps = [envs.step(action) for action in actions]
        return steps[-1][0]["image"], steps[-1][0]["gaze"], sum(reward for _, reward, *_ in steps)

    actions = torch.tensor(np.random.default_rng(0).uniform(-0.2, 0.2, (3, *envs.action_space.shape)))
    assert torch.autograd.gradcheck(episode, actions.requires_grad_(), fast_mode=True)
    assert torch.autograd.grad(episode(actions)[2].sum(), actions)[0].ne(0).all()


def test_gradients_are_finite_for_a_saccade_of_no_length_and_stop_at_an_episodes_start():
    envs = TorchEnv(2, relative_actions=True, motor_noise=0.1, max_saccades=2)
    envs.reset(seed=0)
    for steps in (2, 3, 3):  # each later episode begins with a step that is spent on the reset
        action = torch.zeros(2, 2, requires_grad=True)
        obs, reward, terminated, *_ = [envs.step(action) for _ in range(steps)][-1]
        (obs["image"].sum() + reward.sum()).backward()
        assert terminated.all() and action.grad.isfinite().all() and action.grad.any()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("reward", ["delayed", "sparse", "progress"])
def test_it_reads_nothing_back(reward, mode):
    """A tensor on `meta` has no values, so reading one raises, as does mixing it with the processor's."""
    envs = TorchEnv(N, "meta", objective="hybrid", reward=reward, motor_noise=0.1, turn_cost=1, autoreset_mode=mode)
    envs.reset(seed=0)
    for step in range(26):
        obs, *rest, info = envs.step(envs.action_space.sample())
        assert all(tensor.is_meta for tensor in [*obs.values(), *rest, info["ball"], info["_ball"]])
        if step == 3:
            envs.reset(options={"reset_mask": np.arange(N) == 1})


def test_it_compiles_whole():
    def total(step):
        action = torch.full((N, 2), 0.1, requires_grad=True)
        envs.reset(seed=0)
        found = sum(obs["image"].sum() + reward.sum() for obs, reward, *_ in [step(action) for _ in range(11)])
        return found, torch.autograd.grad(found, action)

    envs = TorchEnv(N, size=8, motor_noise=0.1, relative_actions=True)
    torch.testing.assert_close(total(torch.compile(envs.step, fullgraph=True)), total(envs.step), rtol=1e-3, atol=1e-3)
    with torch.no_grad():
        step = torch.compile(envs.step, backend="eager")
        assert [bool(step(torch.zeros(N, 2))[2].all()) for _ in range(13)] == [False] * 11 + [True, False]


def test_what_it_returns_may_be_changed():
    found = []
    for spoils in (False, True):
        envs = TorchEnv(N, relative_actions=True, reward="dense")
        obs, info = envs.reset(seed=0)
        for _ in range(2):
            for tensor in [*obs.values(), *info.values()] if spoils else []:
                tensor.zero_()
            obs, reward, _, _, info = envs.step(torch.full((N, 2), 0.1))
        found.append((obs, reward, info))
    torch.testing.assert_close(*found)


def test_it_can_be_pickled_in_mid_episode():
    envs = TorchEnv(N, reward="progress", motor_noise=0.1)
    envs.reset(seed=0)
    twin = pickle.loads(pickle.dumps(envs))
    torch.testing.assert_close(*(each.step(torch.zeros(N, 2)) for each in (envs, twin)))


def test_it_renders():
    frames = []
    for envs in (make(2, fovea=None, render_mode="rgb_array") for make in (TorchEnv, numpy_envs)):
        envs.reset(seed=0)
        envs.step(np.zeros((2, 2)))
        frames.append(envs.render())
    assert np.array_equal(*frames)


def test_mistakes():
    envs = TorchEnv(2, max_saccades=1, autoreset_mode="Disabled")
    with pytest.raises(ResetNeeded, match="no episode has begun"):
        envs.step(torch.zeros(2, 2))
    envs.reset()
    for mistake, message in [
        (lambda: envs.step(torch.zeros(2)), r"must have shape \(2, 2\), not \(2,\)"),
        (lambda: envs.step("left"), "must be numbers"),
        (lambda: envs.reset(options={"noise": torch.zeros(2)}), "noise must have shape"),
        (lambda: TorchEnv(2, "gpu"), "unknown device 'gpu'"),
        (lambda: TorchEnv(2, "ipu"), "no device ipu here"),
        (lambda: TorchEnv(2, tau=3), "unknown setting"),
        (lambda: TorchEnv(1000, max_saccades=10_000), "lower num_envs or max_saccades"),
    ]:
        with pytest.raises(UserError, match=message):
            mistake()
    envs.step(torch.zeros(2, 2))
    with pytest.raises(ResetNeeded, match="is over"):
        envs.step(torch.zeros(2, 2))
