"""The fovea on a task that is not a maze: find the ring among crosses, and say what colour it is.

Shapes show only near the gaze. The loss asks for the colour alone, and never says where to look: the network
learns to move its eye because gradients pass through the fovea.
"""

import sys

import torch
from torch import nn
from torch.nn import functional

from maze_gaze_agents import FoveaLayer
from maze_gaze_env import Fovea

HEIGHT, WIDTH, ITEMS, GLIMPSES = 18, 24, 5, 3
RING = torch.tensor([[1.0, 1, 1], [1, 0, 1], [1, 1, 1]])
CROSS = torch.tensor([[0.0, 1, 0], [1, 1, 1], [0, 1, 0]])
PIXELS = torch.cartesian_prod(torch.arange(HEIGHT), torch.arange(WIDTH)).flip(1).float()


def scenes(n):
    """RGB images (n, 3, HEIGHT, WIDTH), and each ring's colour. Item 0 is the ring."""
    slots = torch.rand(n, (HEIGHT // 3) * (WIDTH // 3)).argsort(1)[:, :ITEMS]
    colours = torch.randint(3, (n, ITEMS))
    grid = torch.zeros(n, 3, 2, (HEIGHT // 3) * (WIDTH // 3))
    grid[torch.arange(n)[:, None], colours, torch.arange(ITEMS).clamp(max=1), slots] = 1
    shapes = torch.stack([RING, CROSS])[:, None]
    images = functional.conv_transpose2d(grid.view(3 * n, 2, HEIGHT // 3, WIDTH // 3), shapes, stride=3)
    return images.view(n, 3, HEIGHT, WIDTH), colours[:, 0]


class Searcher(nn.Module):
    def __init__(self):
        super().__init__()
        self.fovea = FoveaLayer(Fovea(tau=5, noise=0.3))
        self.see = nn.Sequential(nn.Conv2d(4, 16, 3, stride=3), nn.ReLU())
        self.remember = nn.Sequential(nn.Conv2d(32, 16, 1), nn.ReLU(), nn.Conv2d(16, 16, 1))
        self.read = nn.Conv2d(16, 4, 1)  # for each place: how worth a look it is, and its vote on the colour

    def forward(self, images, move=True):
        gaze, memory = PIXELS.mean(0).expand(len(images), 2), 0
        places = functional.avg_pool2d(PIXELS.T.reshape(2, HEIGHT, WIDTH), 3).flatten(1).T
        for _ in range(GLIMPSES):
            acuity = self.fovea.mask(gaze, HEIGHT, WIDTH).detach()
            features = self.see(torch.cat([self.fovea(images, gaze), acuity], 1))
            memory = memory + self.remember(torch.cat([features, memory + 0 * features], 1))
            worth, votes = self.read(memory).flatten(2).split([1, 3], 1)
            if move:
                gaze = (4 * worth[:, 0]).softmax(1) @ places
        return votes.logsumexp(2)


def accuracy_after(iterations, move):
    torch.manual_seed(0)
    network = Searcher()
    optimizer = torch.optim.Adam(network.parameters(), 0.01)
    for i in range(iterations):
        images, colours = scenes(128)
        optimizer.param_groups[0]["lr"] = 0.01 * (1 - i / iterations)
        optimizer.zero_grad()
        functional.cross_entropy(network(images, move), colours).backward()
        optimizer.step()
    images, colours = scenes(4000)
    return (network(images, move).argmax(1) == colours).float().mean()


iterations = int(sys.argv[1]) if len(sys.argv) > 1 else 1500
print(f"with a moving eye: {accuracy_after(iterations, move=True):.1%} correct")
print(f"with a fixed eye:  {accuracy_after(iterations, move=False):.1%} correct")
