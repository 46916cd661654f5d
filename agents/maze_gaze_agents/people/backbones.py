"""What the head is told about the maze. A backbone turns each observation of an episode, in order, into landmarks."""

import torch
from torch import Tensor, nn

from maze_gaze_agents.differentiable.observations import position
from maze_gaze_agents.networks import GazeNetwork, NetworkAgent, Tracer
from maze_gaze_agents.observers.paths import MAZES_AT_ONCE, cell_pixels, mean_position, nearest_hop, posterior
from maze_gaze_agents.people.landmarks import CELLS_FROM_GAZE, COUNT, Landmarks
from maze_gaze_env import Field
from maze_gaze_env.support.arrays import Observation

_COURSE = 2  # cells before and after a landmark


class Backbone(nn.Module):
    features = 0
    """The width of its landmarks' `context`."""
    can_be_turned = True
    """Whether its landmarks for a turned or mirrored maze are its landmarks turned or mirrored."""

    def reset(self, n: int) -> None:
        """n episodes begin."""


class Blind(Backbone):
    """Never sees the image. Its landmarks are all the gaze, so the head has as many components as with a tracer."""

    def forward(self, obs: Observation) -> Landmarks:
        gaze = position(obs, "gaze")
        return _bare(gaze[:, None].expand(-1, COUNT, -1), context=gaze.new_empty(len(gaze), 0))


class Traced(Backbone):
    """Points along the path that a tracer believes in."""

    def __init__(self, network: Tracer) -> None:
        super().__init__()
        self.network = network

    def reset(self, n: int) -> None:
        self._evidence = torch.zeros(())

    def forward(self, obs: Observation) -> Landmarks:
        seen, m, entrance = self.network.glimpse(obs)
        gaze = position(obs, "gaze")
        self._evidence = self._evidence + self.network.fovea.evidence(seen, m)
        batches = torch.arange(len(gaze)).split(MAZES_AT_ONCE)
        found = [self._along_the_path(self._evidence[rows], entrance[rows], gaze[rows]) for rows in batches]
        return Landmarks.joined(found, torch.cat)

    def _along_the_path(self, evidence: Tensor, entrance: Tensor, gaze: Tensor) -> Landmarks:
        maps = self._maps_from_the_entrance(evidence, entrance)
        mean = mean_position(maps)
        mean_square = maps.flatten(2) @ cell_pixels(maps).square().sum(1)
        spread = (mean_square - mean.square().sum(2)).clamp(min=0).sqrt()
        has_ended = 1 - maps[:, :, 1:-1, 1:-1].sum((2, 3))
        has_ended[0] = 0  # the entrance is on the border too
        traits = torch.stack([spread.log1p(), has_ended], 2)

        last_hop = len(maps) - 1
        hops = (nearest_hop(maps, gaze)[:, None] + torch.tensor(CELLS_FROM_GAZE)).clamp(0, last_hop)
        places = _at(mean, hops)
        before = _at(mean, (hops - _COURSE).clamp(min=0))
        after = _at(mean, (hops + _COURSE).clamp(max=last_hop))
        course = torch.stack([before, after], 2) - places[:, :, None]
        return Landmarks(places, course, _at(traits, hops), context=gaze.new_empty(len(gaze), 0))

    def _maps_from_the_entrance(self, evidence: Tensor, entrance: Tensor) -> Tensor:
        """(hops + 1, n, size, size)"""
        model = self.network.path_model(evidence, entrance)
        maps = posterior(model, entrance, hops=3 * model.exits.shape[-1])
        on_entrance = (cell_pixels(maps) - entrance[:, None]).abs().sum(2) < 1
        return torch.cat([on_entrance.view_as(maps[:1]), maps])


class ReadOut(Backbone):
    """The paper's network: where it would look, and the features that it read that from."""

    features = 64
    can_be_turned = False

    def __init__(self, network: GazeNetwork) -> None:
        super().__init__()
        self.network = network
        self._agent = NetworkAgent(network).through_any_fovea()

    def reset(self, n: int) -> None:
        self._agent.reset(n)

    def forward(self, obs: Observation) -> Landmarks:
        self._agent.act(obs)
        aim = torch.cat([output.gaze for output in self._agent.outputs])
        features = torch.cat([output.features for output in self._agent.outputs])
        gaze_and_aim = torch.stack([position(obs, "gaze"), Field.of(obs["image"]).clip(aim)], 1)
        places = gaze_and_aim.repeat_interleave(COUNT // 2, 1)
        return _bare(places, context=nn.functional.layer_norm(features, (self.features,), eps=1e-12))


def backbone_for(network: GazeNetwork | None) -> Backbone:
    if network is None:
        return Blind()
    if isinstance(network, Tracer):
        return Traced(network)
    return ReadOut(network)


def _at(values: Tensor, hops: Tensor) -> Tensor:
    """(n, landmarks, k) from `values` (hops, n, k), at each landmark's hop."""
    return values.transpose(0, 1).take_along_dim(hops[..., None], 1)


def _bare(places: Tensor, context: Tensor) -> Landmarks:
    """With no course and no traits."""
    return Landmarks(places, places.new_zeros(*places.shape, 2), torch.zeros_like(places), context)
