"""The backbones that are blind, or are a task network."""

import torch
from torch import Tensor, nn

from maze_gaze_agents.differentiable.batches import in_batches
from maze_gaze_agents.differentiable.observations import position, rows_of
from maze_gaze_agents.networks import GazeNetwork, NetworkAgent, Tracer
from maze_gaze_agents.observers.chessboard import border_of
from maze_gaze_agents.observers.paths import cell_pixels, closeness, nearest_hop, posterior
from maze_gaze_agents.people.backbone import COURSE, Backbone, at_each
from maze_gaze_agents.people.landmarks import CELLS_FROM_GAZE, COUNT, Landmarks
from maze_gaze_env import Field
from maze_gaze_env.support.arrays import Observation

_HOPS_PER_SIDE = 3  # paths are followed for this many times the maze's side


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
        self.fovea = network.fovea.fovea

    def reset(self, n: int) -> None:
        self._evidence: dict[int, Tensor] = {}  # of each batch, by its first row

    def forward(self, obs: Observation) -> Landmarks:
        def of_some(rows: slice) -> Landmarks:
            seen, m, entrance, gaze = self.network.glimpse(rows_of(obs, rows))
            evidence = self._evidence.get(rows.start, 0) + self.network.fovea.evidence(seen, m)
            self._evidence[rows.start] = evidence
            return self._along_the_path(evidence, entrance, gaze)

        found = in_batches(of_some, len(obs["image"]), pixels_each=Field.of(obs["image"]).side ** 2)
        return Landmarks.joined(found, torch.cat)

    def _along_the_path(self, evidence: Tensor, entrance: Tensor, gaze: Tensor) -> Landmarks:
        model = self.network.path_model(evidence, entrance)
        last_hop = _HOPS_PER_SIDE * model.exits.shape[-1]
        maps = posterior(model, entrance, last_hop)
        on_entrance = (cell_pixels(maps) - entrance[:, None]).abs().sum(2) < 1
        at_first = on_entrance.to(maps.dtype).view_as(maps[:, :1])

        mean, traits = _summary(torch.cat([_moments(at_first), _moments(maps)], 1))
        nearest = nearest_hop(torch.cat([closeness(at_first, gaze), closeness(maps, gaze)], 1))
        hops = (nearest[:, None] + torch.tensor(CELLS_FROM_GAZE)).clamp(0, last_hop)
        places = at_each(mean, hops)
        before = at_each(mean, (hops - COURSE).clamp(min=0))
        after = at_each(mean, (hops + COURSE).clamp(max=last_hop))
        course = torch.stack([before, after], 2) - places[:, :, None]
        return Landmarks(
            places, course, at_each(traits, hops), torch.zeros(hops.shape), context=gaze.new_empty(len(gaze), 0)
        )


class ReadOut(Backbone):
    """The paper's network: where it would look, and the features that it read that from."""

    features = 64
    can_be_turned = False

    def __init__(self, network: GazeNetwork) -> None:
        super().__init__()
        self.network = network
        self.fovea = network.fovea.fovea
        self._agent = NetworkAgent(network).through_any_fovea()

    def reset(self, n: int) -> None:
        self._agent.reset(n)

    def forward(self, obs: Observation) -> Landmarks:
        self._agent.act(obs)
        aim = torch.cat([output.gaze for output in self._agent.outputs])
        features = torch.cat([output.features for output in self._agent.outputs if output.features is not None])
        gaze_and_aim = torch.stack([position(obs, "gaze"), Field.of(obs["image"]).clip(aim)], 1)
        places = gaze_and_aim.repeat_interleave(COUNT // 2, 1)
        return _bare(places, context=nn.functional.layer_norm(features, (self.features,), eps=1e-12))


def backbone_for(network: GazeNetwork | None) -> Backbone:
    if network is None:
        return Blind()
    if isinstance(network, Tracer):
        return Traced(network)
    return ReadOut(network)


def _moments(maps: Tensor) -> Tensor:
    """(n, hops, 4): the means of x, of y, of x² + y², and of being on the border, under maps (n, hops, size, size)."""
    pixels = cell_pixels(maps)
    on_border = torch.tensor(border_of(maps.shape[-1])).flatten()
    return maps.flatten(2) @ torch.column_stack([pixels, pixels.square().sum(1), on_border])


def _summary(moments: Tensor) -> tuple[Tensor, Tensor]:
    """Each hop's mean position, and its traits as a landmark."""
    mean, mean_square, has_ended = moments.split([2, 1, 1], 2)
    spread = (mean_square - mean.square().sum(2, keepdim=True)).clamp(min=0).sqrt()
    has_ended[:, 0] = 0  # the entrance is on the border too
    return mean, torch.cat([spread.log1p(), has_ended], 2)


def _bare(places: Tensor, context: Tensor) -> Landmarks:
    """With no course, no traits and no prior."""
    return Landmarks(places, places.new_zeros(*places.shape, 2), torch.zeros_like(places), 0 * places[..., 0], context)
