import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from maze_gaze_agents import from_sb3, load_agent
from maze_gaze_agents.sb3 import MazeGazeVecEnv
from maze_gaze_env import generate_mazes
from maze_gaze_train import recipe_for, train
from maze_gaze_train.rollout import rollout


def test_the_vec_env_gives_the_episodes_of_dummy_vec_env():
    ours, theirs = MazeGazeVecEnv(3, size=8), make_vec_env("MazeGaze-v0", 3, env_kwargs={"size": 8})
    for env in (ours, theirs):
        env.seed(0)
        env.set_options({"gaze": (1, 2)})
    np.testing.assert_equal(ours.reset(), dict(theirs.reset()))
    for actions in np.random.default_rng(0).uniform(-1, 1, (24, 3, 2)):
        a, b = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(a[:3], (dict(b[0]), *b[1:3]))
        np.testing.assert_equal(a[3], [{k: v for k, v in info.items() if k != "episode"} for info in b[3]])


def stacked(env):
    return gym.wrappers.RescaleAction(
        gym.wrappers.FlattenObservation(gym.wrappers.FrameStackObservation(env, 2)), np.float32(0), np.float32(1)
    )


@pytest.mark.parametrize(
    ("algorithm", "policy", "single", "vector", "told"),
    [
        (PPO, "MultiInputPolicy", None, lambda v: VecNormalize(VecFrameStack(v, 3)), lambda v: None),
        (
            PPO,
            "MultiInputPolicy",
            None,
            lambda v: VecNormalize(VecFrameStack(v, 3)),
            lambda v: [lambda e: VecFrameStack(e, 3), v],
        ),
        (PPO, "MlpPolicy", stacked, lambda v: VecFrameStack(v, 2), lambda v: [stacked, lambda e: VecFrameStack(e, 2)]),
        (RecurrentPPO, "MultiInputLstmPolicy", None, lambda v: v, lambda v: None),
    ],
)
def test_a_model_acts_as_it_does_in_its_own_wrappers(algorithm, policy, single, vector, told):
    settings = {"size": 8, "relative_actions": True}
    venv = vector(make_vec_env("MazeGaze-v0", 2, env_kwargs=settings, wrapper_class=single))
    model = algorithm(policy, venv, n_steps=11, batch_size=22, n_epochs=2, learning_rate=0.01, seed=0).learn(22)
    agent, plain, venv.training = from_sb3(model, told(venv)), gym.make_vec("MazeGaze-v0", 2, size=8), False
    for seed in (5, 8):
        venv.seed(seed)
        view, obs, state = venv.reset(), plain.reset(seed=seed)[0], None
        agent.reset(2)
        for _ in range(10):
            action, state = model.predict(view, state, deterministic=True)
            view, _, _, infos = venv.step(action)
            obs, _, _, _, info = plain.step(agent.act(obs))
            assert info["gaze"] == pytest.approx(np.array([own["gaze"] for own in infos]), abs=0.05)


def test_wrappers_that_are_left_out_are_asked_for():
    model = PPO("MlpPolicy", stacked(gym.make("MazeGaze-v0", size=8)))
    for wrappers in (None, []):
        with pytest.raises(ValueError, match="wrappers="):
            from_sb3(model, wrappers)


def test_ppo_improves_on_a_small_maze():
    mazes, success = generate_mazes(100, seed=1, size=8), []
    for iterations in (1, 30):
        agent = load_agent(
            train(
                recipe_for("ppo", size=8, fovea="released", envs=128, iterations=iterations, probe=0),
                f"run{iterations}",
                quiet=True,
            )
        )
        success.append(rollout(agent, mazes, agent.fovea).task_scores()["success"].mean())
    assert success[0] < 0.5 < 0.8 < success[1]


@pytest.mark.parametrize("name", ["ppo", "recurrent-ppo", "sac"])
def test_runs_resume_from_their_checkpoint(cli, tmp_path, name):
    command = [
        "train",
        name,
        "--size",
        8,
        "--envs",
        16,
        "--batch",
        88,
        "--width",
        16,
        "--iterations",
        2,
        "--probe",
        0,
        "--out",
        "run",
    ]
    cli(*command)
    weights = (tmp_path / "run/weights.safetensors").read_bytes()
    for file in ("agent.json", "weights.safetensors"):
        (tmp_path / "run" / file).unlink()
    cli(*command)
    assert (tmp_path / "run/weights.safetensors").read_bytes() == weights
