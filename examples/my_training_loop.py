"""A training loop of your own: follow the gradient of the reward through TorchEnv. Takes the number of updates."""

import sys

import torch
from torch import nn

from maze_gaze_agents import TorchEnv

UPDATES = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
WIDTH = 128

torch.manual_seed(0)
envs = TorchEnv(64, device="cpu", fovea="released", size=8, max_saccades=4, objective="sim", reward="dense")
encoder = nn.Sequential(
    nn.Conv2d(1, 16, 3, stride=2, padding=1),
    nn.ReLU(),
    nn.Conv2d(16, 16, 3, padding=1),
    nn.ReLU(),
    nn.Flatten(),
    nn.Linear(16 * 8 * 8, WIDTH),
    nn.LayerNorm(WIDTH),
)
memory = nn.GRUCell(WIDTH + 2, WIDTH)
head = nn.Linear(WIDTH, 4)  # where to look next, and a guess at the ball
optimizer = torch.optim.Adam(nn.ModuleList([encoder, memory, head]).parameters(), 0.002)


def episode():
    """Each maze's return, and how far off the last guess at the ball was."""
    obs, _ = envs.reset()
    state = None
    returns = 0
    for _ in range(envs.max_saccades):
        state = memory(torch.cat([encoder(obs["image"]), obs["gaze"]], 1), state)
        action = head(state).tanh()
        obs, reward, _, _, info = envs.step(action)
        returns = returns + reward  # it scores the guess alone, so the gaze learns only through the image
    return returns, (envs.to_pixels(action[:, 2:]) - info["ball"]).norm(dim=1)


envs.reset(seed=0)
for update in range(UPDATES + 1):
    returns, errors = episode()
    optimizer.zero_grad()
    (-returns.mean()).backward()
    optimizer.step()
    if update % 250 == 0:
        print(f"update {update}: the last guess is {errors.mean():.1f} px from the ball")
