"""What the glimpses so far say about the solution, by Bayes' rule under the generator's own prior."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from maze_gaze_agents.agent import Observation
from maze_gaze_agents.fovea import FoveaLayer
from maze_gaze_agents.observations import position
from maze_gaze_agents.paths import MAZES_AT_ONCE, PathModel, posterior, turn_matrix
from maze_gaze_env import Field, Fovea
from maze_gaze_env.mazes.walks import TURN_PROBABILITY

DEAD_END, STRAIGHT = 0.24, 0.6  # how a distractor goes on from a cell of a generated maze
_SURE, _DOUBT = 12.0, 1e-4  # caps on evidence and prior, for mazes that break the generator's rules


class Belief:
    """Gathers evidence on n mazes."""

    def __init__(self, fovea: Fovea) -> None:
        self.layer, self.glimpses = FoveaLayer(fovea), 0
        self.evidence = torch.zeros(())  # (n, side, side): log-likelihood ratios of open to wall

    def observe(self, obs: Observation) -> None:
        self.field, seen = Field.of(obs["image"]), torch.tensor(obs["image"])
        self.gaze, self.entrance = position(obs, "gaze"), position(obs, "entrance")
        m = self.layer.mask(self.gaze, self.field.side, self.field.side)
        self.evidence = self.evidence + self.layer.evidence(seen, m)[:, 0]
        self.glimpses += 1

    def solution(self, hops: int) -> Tensor:
        """(hops, n, size, size): the probability that the solution is on each cell, after 1 to `hops` hops."""
        maps = []
        for evidence, entrance in zip(*(t.split(MAZES_AT_ONCE) for t in (self.evidence, self.entrance)), strict=True):
            cells = (entrance / 2).round().long().tolist()
            exits = torch.stack([_exit_weights(self.field.size, x, y) for x, y in cells])
            maps.append(posterior(_path_model(evidence, exits), entrance, hops))
        return torch.cat(maps, 1)


def _path_model(evidence: Tensor, exits: Tensor) -> PathModel:
    """A path's weight is its prior, times how much better than a distractor it explains each cell's sides.

    The rival must be a distractor, not independent walls: those would reward a walk for every corridor that it
    wanders into, and again each time it loops back.
    """
    odds = functional.pad(evidence.clamp(-_SURE, _SURE), (1, 1, 1, 1)).exp()
    ahead = torch.stack([odds[:, 1::2, 2::2], odds[:, 2::2, 1::2], odds[:, 1::2, :-1:2], odds[:, :-1:2, 1::2]], 1)
    rival = DEAD_END + STRAIGHT * ahead + (1 - DEAD_END - STRAIGHT) / 2 * (ahead.roll(1, 1) + ahead.roll(-1, 1))
    rival = functional.pad(rival[..., 1:-1, 1:-1], (2, 2, 2, 2), value=1)  # every corridor ends at the border
    neighbours = rival[:, 0, 1:-1, 2:], rival[:, 1, 2:, 1:-1], rival[:, 2, 1:-1, :-2], rival[:, 3, :-2, 1:-1]
    return PathModel(_turns(), torch.tensor([0.0, 1, 0]), ahead / torch.stack(neighbours, 1), exits)


@cache
def _turns() -> Tensor:
    """Phase p has made p + 1 steps in its direction, and only the last phase may turn."""
    relative = torch.zeros(4, 3, 3)
    relative[0, 1, 0] = relative[0, 2, 1] = 1
    relative[0, 2, 2] = 1 - TURN_PROBABILITY
    relative[[1, 3], 0] = torch.tensor([_DOUBT, _DOUBT, TURN_PROBABILITY / 2])
    return turn_matrix(relative)


@cache
def _exit_weights(size: int, x: int, y: int) -> Tensor:
    """Raw walks end near their entrance, but exits are drawn uniformly: weigh each by its rarity."""
    blind = _path_model(torch.zeros(1, 2 * size - 1, 2 * size - 1), torch.ones(1, size, size))
    ends = posterior(blind, torch.tensor([[2.0 * x, 2.0 * y]]), 3 * size, since=3 * size)[0, 0]
    ends[y, x] = 0  # a walker that loops and runs its own corridor backward has not found an exit
    return (ends > 1e-20) / (4 * size * ends + 0.01)
