"""One episode, then a batch of them. This needs no torch."""

import gymnasium as gym

env = gym.make("maze_gaze_env:MazeGaze-v0", fovea="released")
obs, info = env.reset(seed=0)
done = False
while not done:
    # The ball is invisible to an agent, so following it is cheating. It does end on the exit.
    obs, reward, done, _, info = env.step(env.unwrapped.to_action(info["ball"]))
print("on the exit:", info["is_success"])

envs = gym.make_vec("MazeGaze-v0", num_envs=64)
obs, infos = envs.reset(seed=0)
obs, rewards, terminated, truncated, infos = envs.step(envs.action_space.sample())
print("a batch of images:", obs["image"].shape)
