"""PPO in one file, on the native batch of MazeGaze-Easy-v0. Takes the number of updates."""

import sys

import gymnasium as gym
import torch
from torch import nn
from torch.distributions import Categorical

UPDATES = int(sys.argv[1]) if len(sys.argv) > 1 else 150
ENVS = 128
EPOCHS = 4
BATCH = 512
GAMMA = 0.9
LAMBDA = 0.9
CLIP = 0.2

torch.manual_seed(0)
envs = gym.make_vec("maze_gaze_env:MazeGaze-Easy-v0", ENVS)
inputs = envs.single_observation_space.shape[0]
actor = nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 5))
critic = nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 1))
optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], 0.002)


@torch.no_grad()
def play():
    """One episode in each environment. They all end together, so no step is lost to an autoreset."""
    obs, _ = envs.reset()
    steps = []
    is_over = False
    while not is_over:
        seen = torch.tensor(obs)
        policy = Categorical(logits=actor(seen))
        action = policy.sample()
        obs, reward, terminated, _, info = envs.step(action.numpy())
        steps.append((seen, action, policy.log_prob(action), critic(seen)[:, 0], torch.tensor(reward).float()))
        is_over = terminated.all()
    return [torch.stack(column) for column in zip(*steps, strict=True)], info["is_success"].mean()


def advantages_of(rewards, values):
    """Generalised advantage estimates, (steps, envs)."""
    advantages = torch.zeros_like(rewards)
    later = 0
    next_value = 0
    for t in reversed(range(len(rewards))):
        surprise = rewards[t] + GAMMA * next_value - values[t]
        later = advantages[t] = surprise + GAMMA * LAMBDA * later
        next_value = values[t]
    return advantages


def learn(seen, actions, old_log_probs, advantages, returns):
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(seen)).split(BATCH):
            policy = Categorical(logits=actor(seen[rows]))
            ratio = (policy.log_prob(actions[rows]) - old_log_probs[rows]).exp()
            gain = torch.minimum(ratio * advantages[rows], ratio.clamp(1 - CLIP, 1 + CLIP) * advantages[rows])
            value_error = (critic(seen[rows])[:, 0] - returns[rows]).square()
            optimizer.zero_grad()
            (value_error.mean() - gain.mean() - 0.01 * policy.entropy().mean()).backward()
            optimizer.step()


envs.reset(seed=0)
for update in range(UPDATES + 1):
    (seen, actions, log_probs, values, rewards), success = play()
    advantages = advantages_of(rewards, values)
    learn(*(part.flatten(0, 1) for part in (seen, actions, log_probs, advantages, advantages + values)))
    if update % 25 == 0:
        print(f"{update * rewards.numel():,} steps: success {success:.2f}")
