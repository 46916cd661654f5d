"""What the head is told about the maze: places that the next fixation may be drawn to."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from maze_gaze_agents.core.agent import Observation
from maze_gaze_agents.differentiable.observations import position
from maze_gaze_agents.networks import GazeNetwork, NetworkAgent, Tracer
from maze_gaze_agents.observers.paths import MAZES_AT_ONCE, cell_pixels, mean_position, nearest_hop, posterior
from maze_gaze_env import Field


class Landmarks(NamedTuple):
    """The first landmark is where on the path the gaze seems to be."""

    position: Tensor  # (..., landmarks, 2) pixels
    course: Tensor  # (..., landmarks, 2, 2): where the path is a little before and after, from there
    traits: Tensor  # (..., landmarks, 2): its uncertainty, and the chance that it is the exit
    context: Tensor  # (..., features)

    def indexed(self, index: Any) -> "Landmarks":
        return Landmarks(*(part[index] for part in self))


class Backbone(nn.Module):
    """Turns each observation of an episode, in order, into `Landmarks`."""

    landmarks, features = 22, 0
    can_be_turned = True
    """Whether its landmarks for a turned or mirrored maze are its landmarks turned or mirrored."""

    def reset(self, n: int) -> None:
        """n episodes begin."""


class Blind(Backbone):
    """Never sees the image. Its landmarks are all the gaze, so the head has as many components as with a tracer."""

    def forward(self, obs: Observation) -> Landmarks:
        gaze = position(obs, "gaze")
        return _bare(gaze[:, None].expand(-1, self.landmarks, -1), gaze[:, :0])


class Traced(Backbone):
    """Points along the path that a tracer believes in, counted in cells from the gaze."""

    HOPS = (0, -1000, -8, -5, -3, -2, -1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 17, 21, 1000)

    def __init__(self, network: Tracer) -> None:
        super().__init__()
        self.network = network

    def reset(self, n: int) -> None:
        self._evidence = torch.zeros(())

    def forward(self, obs: Observation) -> Landmarks:
        seen, m, entrance = self.network.glimpse(obs)
        self._evidence = self._evidence + self.network.fovea.evidence(seen, m)
        batches = (x.split(MAZES_AT_ONCE) for x in (self._evidence, entrance, position(obs, "gaze")))
        parts = list(map(self._along, *batches))
        return Landmarks(*map(torch.cat, zip(*parts, strict=True)))

    def _along(self, evidence: Tensor, entrance: Tensor, gaze: Tensor) -> Landmarks:
        model = self.network.path_model(evidence, entrance)
        maps = posterior(model, entrance, hops=3 * model.exits.shape[-1])
        start = (cell_pixels(maps) - entrance[:, None]).abs().sum(2) < 1
        maps = torch.cat([start.view_as(maps[:1]), maps])
        mean = mean_position(maps)
        spread = (maps.flatten(2) @ cell_pixels(maps).square().sum(1) - mean.square().sum(2)).clamp(min=0).sqrt()
        traits = torch.stack([spread.log1p(), 1 - maps[:, :, 1:-1, 1:-1].sum((2, 3))], 2)
        traits[0, :, 1] = 0  # the entrance is on the border too
        hops = nearest_hop(maps, gaze)[:, None] + torch.tensor(self.HOPS)

        def at(values: Tensor, shift: int = 0) -> Tensor:
            index = (hops.clamp(0, len(maps) - 1) + shift).clamp(0, len(maps) - 1)
            return values.transpose(0, 1).take_along_dim(index[..., None], 1)

        course = torch.stack([at(mean, -2), at(mean, 2)], 2) - at(mean)[:, :, None]
        return Landmarks(at(mean), course, at(traits), context=gaze[:, :0])


class ReadOut(Backbone):
    """The paper's network: where it would look, and the features that it read that from."""

    features = 64
    can_be_turned = False

    def __init__(self, network: GazeNetwork) -> None:
        super().__init__()
        self.network, self._agent = network, NetworkAgent(network).through_any_fovea()

    def reset(self, n: int) -> None:
        self._agent.reset(n)

    def forward(self, obs: Observation) -> Landmarks:
        self._agent.act(obs)
        aim = torch.cat([output.gaze for output in self._agent.outputs])
        features = torch.cat([output.features for output in self._agent.outputs])
        places = torch.stack([position(obs, "gaze"), Field.of(obs["image"]).clip(aim)], 1)
        places = places.repeat_interleave(self.landmarks // 2, 1)
        return _bare(places, nn.functional.layer_norm(features, (self.features,), eps=1e-12))


def backbone_for(network: GazeNetwork | None) -> Backbone:
    if network is None:
        return Blind()
    return Traced(network) if isinstance(network, Tracer) else ReadOut(network)


def _bare(places: Tensor, context: Tensor) -> Landmarks:
    return Landmarks(places, places.new_zeros(*places.shape, 2), torch.zeros_like(places), context)
