"""Stable-Baselines3's PPO, with every setting at its default, on MazeGaze-Easy-v0."""

from stable_baselines3 import PPO

from maze_gaze_agents import from_sb3
from maze_gaze_train import benchmark

LEVEL = "MazeGaze-Easy-v0"
STEPS = 146 * 2048  # the most whole rollouts within 300,000

if __name__ == "__main__":
    for seed in (1, 2, 3):
        model = PPO("MlpPolicy", f"maze_gaze_env:{LEVEL}", seed=seed).learn(STEPS)
        agents = {"likeliest move": from_sb3(model), "sampled moves": from_sb3(model, deterministic=False)}
        for name, scores in benchmark(agents, env=LEVEL)["agents"].items():
            print(f"seed {seed}, {name}: success {scores['success']['mean']:.3f}", flush=True)
