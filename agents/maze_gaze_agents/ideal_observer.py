"""The ceiling: an observer who knows how mazes and noise are made, and sees only the observations."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from maze_gaze_agents.agent import Agent, Observation, is_last_step
from maze_gaze_agents.belief import Belief
from maze_gaze_agents.paths import cell_pixels, likeliest_position
from maze_gaze_env import Fovea
from maze_gaze_env.field import CELLS_PER_STEP

_CERTAIN = 0.9995
_LEAD = 2  # cells past the ball. Doubt further on is too diffuse to aim at, and lures the gaze off the path


class IdealObserver(Agent):
    """Looks where it expects to learn most about the solution, and at the exit once sure or out of time.

    With `informative=False` it looks at the likeliest ball instead.
    """

    fovea: Fovea

    def __init__(self, fovea: Fovea, informative: bool = True) -> None:
        self.fovea, self.informative = fovea, informative

    def reset(self, n: int, seed: int | None = None) -> None:
        super().reset(n, seed)
        self.belief = Belief(self.fovea)

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field, belief = self.field_of(obs), self.belief
        belief.observe(obs)
        solution = belief.solution(hops=7 * field.size // 2)
        ball_hop = min(CELLS_PER_STEP * belief.glimpses, len(solution))
        gaze = likeliest_position(solution[ball_hop - 1])
        self.ball = gaze.numpy()
        if self.informative:
            exits = solution[-1].clone()
            exits[:, 1:-1, 1:-1] = 0
            near = functional.avg_pool2d(exits, 3, 1, 1, divisor_override=1)  # a neighbouring cell also counts
            done = torch.tensor(is_last_step(obs, belief.glimpses - 1)) | (near.amax((1, 2)) > _CERTAIN)
            telling = self._most_telling(solution[: ball_hop + _LEAD])
            gaze = torch.where(done[:, None], likeliest_position(near + 0.01 * exits), telling)
        return field.to_action(gaze).numpy()

    def _most_telling(self, solution: Tensor) -> Tensor:
        """The cell whose glimpse is expected to settle most of the doubt about which cells are on the path."""
        on_path = solution.sum(0).clamp(max=1)
        on_path[:, [0, -1]], on_path[:, :, [0, -1]] = solution[-1, :, [0, -1]], solution[-1, :, :, [0, -1]]
        doubt = on_path * (1 - on_path)
        layer, side = self.belief.layer, self.belief.field.side
        cells = cell_pixels(on_path)
        gains = []
        for candidates in cells.split(1024):
            m = layer.mask(candidates, side, side)[:, 0, ::2, ::2]
            # The evidence that an open pixel is expected to give, as the share of a doubt that it removes.
            gains.append(doubt.flatten(1) @ -torch.expm1(-layer.evidence(m, m) / 2).flatten(1).T)
        return cells[torch.cat(gains, 1).argmax(1)]
