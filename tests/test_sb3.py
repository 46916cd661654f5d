import copy
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from maze_gaze_agents import from_sb3, load_agent
from maze_gaze_agents.sb3 import MazeGazeVecEnv
from maze_gaze_env import generate_mazes
from maze_gaze_train import benchmark, recipe_for, train
from maze_gaze_train.rollout import rollout
from maze_gaze_train.training.rl.trainer import ReinforcementTrainer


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


class Momentum(gym.Wrapper):
    """Keeps state on both sides of the step."""

    def reset(self, **options):
        self.velocity, self.count = 0, 0
        return self.env.reset(**options)

    def step(self, action):
        self.velocity = 0.5 * self.velocity + action + 0.02
        self.count += 1
        obs, *rest = self.env.step(self.velocity)
        return obs | {"time": np.float32([self.count % 2])}, *rest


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
        (PPO, "MultiInputPolicy", Momentum, lambda v: v, lambda v: [Momentum]),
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
    for iterations in (1, 80):
        agent = load_agent(
            train(
                recipe_for("ppo", size=8, fovea="released", iterations=iterations, probe=0),
                f"run{iterations}",
                quiet=True,
            )
        )
        success.append(rollout(agent, mazes, agent.fovea).on_exit[:, -1].mean())
    assert success[0] < 0.5 < 0.8 < success[1]


@pytest.mark.parametrize("name", ["ppo", "recurrent-ppo", "sac"])
def test_an_interrupted_run_learns_on_from_its_checkpoint(monkeypatch, name):
    recipe = recipe_for(name, size=8, envs=16, batch=88, width=16, iterations=3, probe=0, checkpoint_seconds=0)
    step, began_with = ReinforcementTrainer.step, []

    def watched(self, iteration, progress):
        began_with.append((iteration, copy.deepcopy(self.state_dict())))
        if len(began_with) == 3:
            raise KeyboardInterrupt
        step(self, iteration, progress)

    monkeypatch.setattr(ReinforcementTrainer, "step", watched)
    with pytest.raises(KeyboardInterrupt):
        train(recipe, "run", quiet=True)
    train(recipe, "run", quiet=True)
    assert [iteration for iteration, _ in began_with] == [0, 1, 2, 2]
    cut, resumed = began_with[2][1], began_with[3][1]
    for part in cut:  # the weights, and each optimiser's moments
        torch.testing.assert_close(*(state[part].get("state", state[part]) for state in (cut, resumed)), rtol=0, atol=0)
    final = torch.load("run/checkpoint.pt", weights_only=True)["trainer"]["policy"]
    assert any(not torch.equal(final[key], weight) for key, weight in resumed["policy"].items())


def test_each_environment_gets_its_own_options():
    maze = generate_mazes(1, seed=0, size=8)[0]
    ours, theirs = MazeGazeVecEnv(3, size=8), make_vec_env("MazeGaze-v0", 3, env_kwargs={"size": 8})
    for env in (ours, theirs):
        env.seed(0)
        env.set_options([{}, {"maze": maze}, {"gaze": (1, 2)}])
    np.testing.assert_equal(ours.reset(), dict(theirs.reset()))
    assert ours.env.dynamics.mazes[1] == maze


def test_a_wrapper_is_stepped_once_for_each_action_and_never_aborted():
    calls = []

    class Logged(gym.Wrapper):
        def step(self, action):
            calls.append("begun")
            result = self.env.step(action)
            calls.append("ended")
            return result

    agent = from_sb3(PPO("MultiInputPolicy", Logged(gym.make("MazeGaze-v0", size=8))), [Logged])
    rollout(agent, generate_mazes(1, 0, size=8), agent.fovea)
    del agent
    assert calls == ["begun", "ended"] * 11


class ShowsReward(gym.Wrapper):
    def step(self, action):
        obs, reward, *rest = self.env.step(action)
        return obs | {"time": np.float32([reward])}, reward, *rest


def test_a_model_that_is_shown_its_rewards_is_right_or_refused():
    def success(reward):
        agent = from_sb3(PPO("MultiInputPolicy", gym.make("MazeGaze-v0", size=8, reward=reward)), [ShowsReward])
        return benchmark({"a": agent}, mazes=generate_mazes(2, 0, size=8), runs=2)["agents"]["a"]

    assert "success" in success("delayed")
    assert "gets no rewards" in success("dense")["error"]


@pytest.mark.parametrize("algorithm", [PPO, SAC])
def test_a_model_from_disk_needs_its_vec_normalize_and_knows_its_fovea(algorithm):
    options = {"n_steps": 11, "batch_size": 11} if algorithm is PPO else {"buffer_size": 50}
    plain = MazeGazeVecEnv(size=8, fovea="released")
    venv = VecNormalize(MazeGazeVecEnv(size=8, fovea="released"))
    algorithm("MultiInputPolicy", plain, **options).learn(15).save("plain")
    algorithm("MultiInputPolicy", venv, **options).learn(15).save("normalized")
    venv.save("statistics.pkl")

    assert str(from_sb3(algorithm.load("plain"), size=8).fovea) == "released"
    for model in (algorithm.load("normalized"), algorithm.load("normalized", plain)):
        with pytest.raises(ValueError, match="under VecNormalize"):
            from_sb3(model, size=8)
    model = algorithm.load("normalized")
    with pytest.raises(ValueError, match="under VecNormalize"):
        from_sb3(model, [], size=8)
    with pytest.raises(ValueError, match="seen no observation"):
        from_sb3(model, [VecNormalize], size=8)
    assert from_sb3(model, [VecNormalize.load("statistics.pkl", plain)], size=8).wrappers


def test_a_model_from_disk_needs_wrappers_that_keep_its_shapes():
    def rescaled(env):
        return gym.wrappers.RescaleAction(env, np.float32(0), np.float32(1))

    PPO("MultiInputPolicy", rescaled(gym.make("MazeGaze-v0", size=8))).save("model")
    with pytest.raises(ValueError, match="the model acts in"):
        from_sb3(PPO.load("model"), size=8)


def test_a_script_that_ends_in_mid_episode_exits_quietly():
    code = (
        "import gymnasium; from maze_gaze_agents import load_agent; agent = load_agent('ppo');"
        "agent.predict(gymnasium.make('MazeGaze-v0').reset()[0])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stderr == ""
