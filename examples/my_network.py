"""A new architecture. In this folder:

maze-gaze train sim --network my_network:Heatmap --fovea released --iterations 3000
maze-gaze benchmark --agents runs/sim-Heatmap-released-0 --network my_network:Heatmap
"""

import torch
from torch import nn

from maze_gaze_agents import GazeNetwork, Output


class Heatmap(GazeNetwork):
    """A residual CNN over the cells moves a map of the ball on. The gaze goes where the ball is thought to be."""

    def __init__(self, fovea, size, width: int = 16, depth: int = 6):  # so --width and --depth are flags
        super().__init__(fovea, size)
        self.from_walls = nn.Conv2d(1, width, 3, stride=2, padding=1)  # from pixels to cells
        self.from_ball = nn.Conv2d(2, width, 3, padding=1)
        self.blocks = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(depth))
        self.to_logits = nn.Conv2d(width, 1, 1)
        cells = 2.0 * torch.arange(size)
        self.pixels = nn.Buffer(torch.stack(torch.meshgrid(cells, cells, indexing="xy")))  # (xy, size, size)

    def forward(self, glimpse, memory=None):
        if memory is None:
            from_entrance = (self.pixels - glimpse.entrance[:, :, None, None]).norm(dim=1, keepdim=True)
            ball_map = (from_entrance < 1).float()
            memory = {"evidence": 0, "ball_map": ball_map, "trail": torch.zeros_like(ball_map)}

        evidence = memory["evidence"] + self.fovea.evidence(glimpse.seen, glimpse.m)
        hidden = self.from_walls(evidence.tanh())
        hidden = hidden + 4 * self.from_ball(torch.cat([memory["ball_map"], memory["trail"]], 1))  # one cell is faint
        for block in self.blocks:
            hidden = hidden + block(hidden.relu())

        logits = self.to_logits(hidden)
        ball_map = logits.flatten(1).softmax(1).view_as(logits)
        ball = (ball_map * self.pixels).sum((2, 3))
        memory = {"evidence": evidence, "ball_map": ball_map, "trail": memory["trail"] + memory["ball_map"]}
        return Output(gaze=ball, ball=ball, memory=memory, features=ball_map[:, 0])

    def ball_log_likelihood(self, features, ball):
        """Optional. A map learns far sooner from the chance that it gave the true cell than from its mean alone."""
        x, y = (ball / 2).round().long().unbind(2)
        cell = y * self.field.size + x
        chance = features.flatten(2).gather(2, cell[:, :, None])[:, :, 0]
        return (chance + 1e-12).log()
