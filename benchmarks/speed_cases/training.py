"""Training

The paper's network at batch 16 with 11 steps, mazes and the optimiser included, on all cores. The plain loop is
eager float32 PyTorch with Adam, and stands in for the authors'. Ours uses bfloat16 where that is native. Convolutions
this narrow leave little else to gain, so the fast recipe wins mainly by [needing fewer updates](training.md).
"""

import numpy as np
import torch

from maze_gaze_agents.networks import PaperNetwork
from maze_gaze_env import generate_mazes
from maze_gaze_env.task.ball import Ball
from maze_gaze_env.task.fovea import FOVEAS
from maze_gaze_train import recipe_for
from maze_gaze_train.support.allocator import keep_freed_memory
from speed_cases import best_of

ITERATIONS = 10


def plain_loop():
    network, rng = PaperNetwork(FOVEAS["released"]), np.random.default_rng(0)
    optimizer = torch.optim.Adam(network.parameters(), 0.001)

    def run():
        for _ in range(ITERATIONS):
            mazes = generate_mazes(16, rng)
            images, balls = torch.tensor(mazes.images[:, None]).float(), torch.tensor(Ball().track(mazes.paths, 11))
            gaze, memory, loss = balls[:, 0], None, 0
            for t in range(1, 12):
                m = network.fovea.mask(gaze, 39, 39)
                seen, m = network.fovea.see(images, m), m.detach()
                memory = seen.repeat(1, 8, 1, 1) if t == 1 else network.memory(torch.cat([seen, memory, m], 1))
                features = network.saccade(torch.cat([seen, memory, m], 1))
                gaze = network.gaze(features)
                loss += torch.nn.functional.mse_loss(network.ball(features), balls[:, t])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

    return run


def ours(**settings):
    trainer = recipe_for("sim", fovea="released", curriculum=False, **settings).trainer()
    return lambda: [trainer.step(i, 0.1) for i in range(ITERATIONS)]


def rows():
    plain = best_of(4, plain_loop())  # before our trainer changes how the process keeps memory
    keep_freed_memory()
    times = plain + best_of(4, ours(bfloat16=False), ours())
    yield "", "Maze-steps a second", "Against the plain loop"
    for name, time in zip(["Plain loop", "`train sim --no-bfloat16`", "`train sim`"], times, strict=True):
        yield name, f"{ITERATIONS * 16 * 11 / time:,.0f}", f"{times[0] / time:.1f}×"
