"""The best network we have for the task: it learns to pass activity along corridors."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from maze_gaze_agents.networks.base import GazeNetwork, Glimpse, Output
from maze_gaze_agents.observers.paths import PathModel, cell_pixels, cells_of, mean_position, posterior, turn_matrix
from maze_gaze_env import Fovea
from maze_gaze_env.task.ball import Ball
from maze_gaze_env.task.field import BALL_SPEED

PHASES = 3
LOOKAHEAD = 8  # cells followed beyond the ball
_LOG_GATE = 10.0  # the most that a gate's logarithm can be, either way
_EVIDENCE_SCALES = (1, 3, 9)  # so that both faint and sure evidence can be read
_FAR_EXIT_GAIN = 4


class Memory(NamedTuple):
    evidence: Tensor  # (n, 1, side, side), summed over glimpses
    steps: int


class Tracer(GazeNetwork):
    """Its memory is each pixel's summed evidence. A CNN turns that into gates between cells, activity spreads
    from the entrance through the gates, and soft-argmax reads off the ball and the gaze.

    Gates and turning weights start at random. Any maze size fits the same weights.
    """

    fits_any_size = True
    suits_threads = True

    def __init__(self, fovea: Fovea, size: int = 20, ball_speed: float = BALL_SPEED, turn_cost: float = 0.0) -> None:
        super().__init__(fovea, size)
        self.true_ball = Ball(ball_speed, turn_cost)
        self.direct = nn.Conv2d(3, 5, 5, stride=2, padding=2)
        self.context = nn.Sequential(
            nn.Conv2d(3, 16, 5, stride=2, padding=2), nn.SiLU(), nn.Conv2d(16, 5, 3, padding=1)
        )
        self.turns = nn.Parameter(0.3 * torch.randn(4, PHASES, PHASES) - 2)
        self.first = nn.Parameter(0.3 * torch.randn(PHASES))
        self.far_exit = nn.Parameter(torch.zeros(()))  # how much more an exit weighs far from the entrance
        self.lead = nn.Parameter(torch.zeros(LOOKAHEAD + 1))  # how far ahead of the ball the gaze goes
        self.sharpness = nn.Parameter(torch.zeros(()))
        self._sums_in = torch.float32

    def forward(self, glimpse: Glimpse, memory: Memory | None = None) -> Output:
        evidence = self.fovea.evidence(glimpse.seen, glimpse.m)
        steps = 1
        if memory is not None:
            evidence = memory.evidence + evidence
            steps += memory.steps

        longest_path = 2 * evidence.shape[-1]
        furthest_hop = min(math.ceil(steps * self.true_ball.stride), longest_path)
        model = PathModel(*(part.to(self._sums_in) for part in self.path_model(evidence, glimpse.entrance)))
        if self.true_ball.is_steady and furthest_hop > 0:
            maps = posterior(model, glimpse.entrance, furthest_hop + LOOKAHEAD, since=furthest_hop).to(evidence.dtype)
            places = self._soft_argmax(maps)
            ball_map = maps[:, 0]
        else:
            maps = posterior(model, glimpse.entrance, furthest_hop + LOOKAHEAD + 1).to(evidence.dtype)
            places, ball_map = self._between_hops(maps, glimpse.entrance, steps)

        gaze = torch.einsum("k,nkd->nd", self.lead.softmax(0), places)
        return Output(gaze, ball=places[:, 0], memory=Memory(evidence, steps), features=ball_map)

    def _between_hops(self, maps: Tensor, entrance: Tensor, steps: int) -> tuple[Tensor, Tensor]:
        """The places from the ball on, and the ball's map, for a ball that stops between cells or waits at turns.

        `maps` are from the first hop on. Turns are counted along the likeliest cell of each.
        """
        size = maps.shape[-1]
        on_entrance = functional.one_hot(cells_of(entrance, size), size**2).view(-1, 1, size, size)
        maps = torch.cat([on_entrance.to(maps), maps], 1)
        likeliest_path = cell_pixels(maps)[maps.flatten(2).argmax(2)]
        cells_run = self.true_ball.cells_run(likeliest_path, maps.new_full((1,), steps))
        ball_hop = cells_run.clamp(max=maps.shape[1] - LOOKAHEAD - 2)

        hops = ball_hop.long() + torch.arange(LOOKAHEAD + 2, device=maps.device)
        maps = maps.take_along_dim(hops[:, :, None, None], 1)
        places = self._soft_argmax(maps)
        share_of_the_way = ball_hop.frac()[:, :, None]
        return places[:, :-1].lerp(places[:, 1:], share_of_the_way), maps[:, 0].lerp(maps[:, 1], share_of_the_way)

    def ball_log_likelihood(self, features: Tensor, ball: Tensor) -> Tensor:
        """Its features are a probability map of the ball, over cells."""
        cell = cells_of(ball.flatten(0, 1), features.shape[-1]).view(ball.shape[:2])
        chance = features.flatten(2).gather(2, cell[..., None])[..., 0]
        return chance.clamp(min=1e-20).log()

    @contextmanager
    def more_precisely(self) -> Iterator[None]:
        """Slower. When a sharp fovea makes the network sure of a wrong path, its gradient overflows float32."""
        self._sums_in = torch.float64
        try:
            yield
        finally:
            self._sums_in = torch.float32

    def path_model(self, evidence: Tensor, entrance: Tensor) -> PathModel:
        inputs = torch.cat([_tanh(evidence / scale) for scale in _EVIDENCE_SCALES], 1)
        inputs = inputs.contiguous(memory_format=torch.channels_last)
        unbounded = (self.direct(inputs) + self.context(inputs)).contiguous()
        logits = _LOG_GATE * _tanh(unbounded / _LOG_GATE)
        gate_logits = logits[:, :4]
        exit_logits = logits[:, 4]

        # In widths of the maze.
        cells = torch.linspace(0, 1, logits.shape[-1], device=inputs.device)
        dx, dy = (cells - entrance[:, :, None] / (inputs.shape[-1] - 1)).unbind(1)
        from_entrance = torch.hypot(dx[:, None], dy[:, :, None])
        exit_logits = exit_logits + _FAR_EXIT_GAIN * self.far_exit * from_entrance
        return PathModel(turn_matrix(self.turns.exp()), self.first.exp(), gate_logits.exp(), exit_logits.exp())

    def _soft_argmax(self, maps: Tensor) -> Tensor:
        log_maps = maps.flatten(-2).clamp(min=1e-12).log()
        sharpened = (log_maps * self.sharpness.exp()).softmax(-1)
        return mean_position(sharpened.view(maps.shape))


def _tanh(x: Tensor) -> Tensor:
    """On AMD's processors, torch's own takes several times as long."""
    return 2 * (2 * x).sigmoid() - 1
