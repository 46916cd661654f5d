"""What every variant of the environment promises."""

import pickle
import subprocess
import sys
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.env_checker import check_env as check_sb3

from maze_gaze_env import Fovea, generate_mazes
from maze_gaze_env.levels import LEVELS

VARIANTS = {
    "default": {},
    "released": {"fovea": "released"},
    "no fovea": {"fovea": None},
    "own fovea": {"fovea": Fovea(tau=3, noise=1.5)},
    "sim": {"objective": "sim", "ball_speed": 3, "turn_cost": 1.3},
    "hybrid, dense": {"objective": "hybrid", "reward": "dense"},
    "small, sparse": {"size": 8, "reward": "sparse", "max_saccades": 3},
    "largest": {"size": 128, "max_saccades": 4},
    "fixed, progress": {"mazes": generate_mazes(3, 0, size=13), "reward": "progress"},
    "relative, motor noise": {"relative_actions": True, "motor_noise": 0.1},
    **{level: {"id": level} for level in LEVELS if level != "MazeGaze-v0"},
}


@pytest.fixture(params=VARIANTS)
def settings(request):
    return {"id": "MazeGaze-v0"} | VARIANTS[request.param]


@pytest.mark.filterwarnings("error")
def test_gymnasium_has_no_complaint(settings, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    check_env(gym.make(**settings).unwrapped, skip_render_check=len(settings) > 1)


@pytest.mark.filterwarnings("ignore:.*image")  # it takes every 3-D box for a uint8 picture
def test_sb3_has_no_complaint(settings):
    check_sb3(gym.make(**settings))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_native_batch_gives_the_episodes_of_sync(settings, mode):
    native = gym.make_vec(num_envs=3, autoreset_mode=mode, **settings)
    sync = gym.make_vec(num_envs=3, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **settings)
    assert native.metadata["autoreset_mode"] is mode
    assert data_equivalence(native.reset(seed=0), sync.reset(seed=0), exact=True)
    native.action_space.seed(0)
    for t in range(28):
        actions = native.action_space.sample()
        ours, theirs = native.step(actions), sync.step(actions)
        assert ours[0] in native.observation_space
        assert data_equivalence(ours[:4], theirs[:4], exact=True)
        np.testing.assert_equal(
            *({**info, "final_obs": list(info.get("final_obs", []))} for info in (ours[4], theirs[4]))
        )
        restart = ours[2] if mode is AutoresetMode.DISABLED and ours[2].any() else np.array([t == 1, False, False])
        if restart.any():  # also puts the episodes out of step with one another
            assert data_equivalence(
                *(env.reset(options={"reset_mask": restart})[0] for env in (native, sync)), exact=True
            )


def test_pickling_mid_episode(settings):
    env = gym.make(**settings)
    env.reset(seed=3)
    action = env.action_space.sample()
    env.step(action)
    twin = pickle.loads(pickle.dumps(env))
    assert data_equivalence((env.step(action), env.reset()), (twin.step(action), twin.reset()), exact=True)


def test_seed_zero_is_a_seed_and_the_global_generator_plays_no_part(settings):
    env, episodes = gym.make(**settings), []
    for seed in (0, 0, 5):
        np.random.seed(len(episodes))  # noqa: NPY002
        episodes.append((env.reset(seed=seed), env.step(np.ones(env.action_space.shape, env.action_space.dtype))))
    assert data_equivalence(episodes[0], episodes[1], exact=True)
    assert not data_equivalence(episodes[0], episodes[2])


def test_episodes_terminate_on_the_budget_and_a_reset_restarts_the_count(settings):
    env = gym.make(**settings)
    assert env.spec.max_episode_steps is None
    env.reset(seed=0)
    env.step(env.action_space.sample())
    env.reset()
    asked = LEVELS[settings["id"]] | settings
    budget = asked.get("max_saccades", 18 if asked.get("size") == 32 else 11)
    steps = [env.step(env.action_space.sample()) for _ in range(budget)]
    assert [step[2:4] for step in steps] == [(False, False)] * (budget - 1) + [(True, False)]
    assert {(type(r), type(a), type(b), type(info["is_success"])) for _, r, a, b, info in steps} == {
        (float, bool, bool, bool)
    }
    if isinstance(steps[0][0], dict):
        assert [step[0]["time"][0] for step in steps] == pytest.approx(np.arange(1, budget + 1) / budget)


@pytest.mark.parametrize("make", [gym.make, partial(gym.make_vec, num_envs=2)])
def test_what_is_returned_is_the_callers_own(settings, make):
    env, twin, arrays = make(**settings), make(**settings), []
    results, action = (env.reset(seed=0), twin.reset(seed=0)), env.action_space.sample()
    for _ in range(3):
        assert data_equivalence(*results, exact=True)
        obs, *_, info = results[0]
        parts = [*(obs.values() if isinstance(obs, dict) else [obs]), *info.values()]
        fresh = [part for part in parts if isinstance(part, np.ndarray)]
        for array in fresh:
            assert not any(np.shares_memory(array, other) for other in arrays)
            arrays.append(array)
            array[...] = 1
        results = env.step(action), twin.step(action)
    assert all((array == 1).all() for array in arrays)


def is_continuous(env):
    return isinstance(env.action_space, gym.spaces.Box)


@pytest.mark.parametrize(
    "wrap",
    [
        gym.wrappers.FlattenObservation,
        gym.wrappers.RecordEpisodeStatistics,
        gym.wrappers.NormalizeReward,
        lambda env: gym.wrappers.ClipAction(env) if is_continuous(env) else env,
        gym.wrappers.Autoreset,
        lambda env: gym.wrappers.FrameStackObservation(env, 3),
        lambda env: gym.wrappers.FilterObservation(env, ["image"]) if is_continuous(env) else env,
        lambda env: gym.wrappers.RescaleAction(env, np.float32(0), np.float32(1)) if is_continuous(env) else env,
    ],
)
def test_usual_wrappers(settings, wrap):
    env = wrap(gym.make(**settings))
    assert env.reset(seed=0)[0] in env.observation_space
    assert env.step(env.action_space.sample())[0] in env.observation_space


def test_the_wasted_step_of_next_step_autoreset_counts_for_nothing():
    env = gym.wrappers.vector.RecordEpisodeStatistics(gym.make_vec("MazeGaze-v0", 2))
    env.reset(seed=0)
    steps = [env.step(env.action_space.sample()) for _ in range(23)]
    assert not steps[11][1].any()
    assert steps[22][4]["episode"]["l"].tolist() == [11, 11]
    assert steps[22][4]["episode"]["r"] == pytest.approx(sum(step[1] for step in steps[12:]))


def test_spawned_workers():
    workers = gym.make_vec("maze_gaze_env:MazeGaze-v0", 2, "async", vector_kwargs={"context": "spawn"})
    assert data_equivalence(workers.reset(seed=7)[0], gym.make_vec("MazeGaze-v0", 2).reset(seed=7)[0], exact=True)
    workers.close()


def test_the_environment_needs_neither_torch_nor_pygame():
    code = (
        "import sys, gymnasium; env = gymnasium.make('maze_gaze_env:MazeGaze-v0', render_mode='rgb_array');"
        "env.reset(); env.step([0, 0]); env.close(); print({'torch', 'pygame', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
