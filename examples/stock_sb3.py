"""Train stock PPO and benchmark it. This brief run stays near chance: `maze-gaze train ppo` is what learns."""

import gymnasium as gym
import rich
from stable_baselines3 import PPO

from maze_gaze_agents import from_sb3
from maze_gaze_train import benchmark

env = gym.make("maze_gaze_env:MazeGaze-v0", fovea="released")
model = PPO("MultiInputPolicy", env, n_epochs=2, policy_kwargs={"log_std_init": -1}, seed=0)
model.learn(4096)

results = benchmark({"stock PPO": from_sb3(model), "ppo": "ppo", "random": "random"}, runs=2)
rich.print(results.table())
