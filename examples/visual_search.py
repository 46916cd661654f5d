"""The fovea on a task that is not a maze: find the framed dot among plain ones, and say what colour it is.

The frame shows dimly from afar, but a dot's colour shows only near the gaze. The loss asks for the colour alone, and
never says where to look: the network learns to move its eye because gradients pass through the fovea.
"""

import sys

import torch
from torch import nn
from torch.nn import functional

from maze_gaze_agents import FoveaLayer
from maze_gaze_env import Fovea

ROWS, COLUMNS, TILE, DOTS, GLIMPSES = 4, 6, 5, 6, 3
DOT = functional.pad(torch.ones(1, 1), [2] * 4)
FRAME = functional.pad(torch.zeros(3, 3), [1] * 4, value=1)
TILE_CENTERS = TILE * torch.cartesian_prod(torch.arange(ROWS), torch.arange(COLUMNS)).flip(1) + (TILE - 1) / 2


def scenes(n):
    """RGB images (n, 3, 20, 30), and the colour of each one's framed dot."""
    tiles = torch.rand(n, ROWS * COLUMNS).argsort(1)[:, :DOTS]
    colours, each = torch.randint(3, (n, DOTS)), torch.arange(n)
    dots, frames = torch.zeros(2, n, 3, ROWS, COLUMNS)
    dots.flatten(2)[each[:, None], colours, tiles] = 1
    frames.flatten(2)[each, :, tiles[:, 0]] = 1
    return torch.kron(dots, DOT) + torch.kron(frames, FRAME), colours[:, 0]


class Searcher(nn.Module):
    def __init__(self):
        super().__init__()
        self.fovea = FoveaLayer(Fovea(tau=5, noise=0.25))
        # For each tile: how worth a look it is, and its votes on the colour.
        self.read = nn.Conv2d(3, 4, TILE, stride=TILE)

    def forward(self, images, move):
        gaze, evidence = TILE_CENTERS.mean(0).expand(len(images), 2), 0
        for _ in range(GLIMPSES):
            evidence = evidence + self.read(self.fovea(images, gaze)).flatten(2)
            attention = evidence[:, 0].softmax(1)
            if move:
                gaze = attention @ TILE_CENTERS
        return torch.einsum("nt,nct->nc", attention, evidence[:, 1:])


def accuracy_after(iterations, move):
    torch.manual_seed(0)
    network = Searcher()
    optimizer = torch.optim.Adam(network.parameters())
    for i in range(iterations):
        images, colours = scenes(128)
        optimizer.param_groups[0]["lr"] = 0.05 * (1 - i / iterations)
        optimizer.zero_grad()
        functional.cross_entropy(network(images, move), colours).backward()
        optimizer.step()
    images, colours = scenes(4000)
    return (network(images, move).argmax(1) == colours).float().mean()


iterations = int(sys.argv[1]) if len(sys.argv) > 1 else 600
print(f"with a moving eye: {accuracy_after(iterations, move=True):.1%} correct")
print(f"with a fixed eye:  {accuracy_after(iterations, move=False):.1%} correct")
