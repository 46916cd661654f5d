"""`humanlike` and `maze-blind` as agents."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from maze_gaze_agents.core.agent import Agent, Observation
from maze_gaze_agents.core.cards import HumanlikeCard
from maze_gaze_agents.core.storage import load_weights
from maze_gaze_agents.differentiable.observations import position
from maze_gaze_agents.networks import GazeNetwork, network_class
from maze_gaze_agents.people.backbones import Landmarks, backbone_for
from maze_gaze_agents.people.head import Head, Mixture, Moment
from maze_gaze_env import Field
from maze_gaze_env.task.fovea import as_fovea


class HumanlikeModel(nn.Module):
    def __init__(self, network: GazeNetwork | None, width: int) -> None:
        super().__init__()
        self.backbone = backbone_for(network).requires_grad_(False)
        self.head = Head(self.backbone.landmarks, self.backbone.features, width)
        self.fovea = None if network is None else network.fovea.fovea


def moments(fixations: Tensor, durations: Tensor, entrance: Tensor, marks: Landmarks, center: float) -> Moment:
    """From fixations (n, k, 2) in pixels, standardised log durations (n, k, 1), and the landmarks at each."""
    n, k, _ = fixations.shape
    return Moment(
        gaze=fixations - center,
        saccade=fixations.diff(dim=1, prepend=entrance[:, None]),
        entrance=entrance[:, None].expand(n, k, 2) - center,
        screen=torch.eye(2).expand(n, k, 2, 2),
        step=torch.arange(float(k)).expand(n, k)[..., None],
        last_duration=torch.cat([torch.zeros(n, 1, 1), durations[:, :-1]], 1),
        landmarks=marks._replace(position=marks.position - center),
    )


class HumanlikeAgent(Agent):
    """Samples a person's scanpath. After `act`, `duration` holds the seconds that the fixation lasted.

    Once it judges that a person would have ended the trial, its gaze stays where it is.
    """

    def __init__(self, model: HumanlikeModel) -> None:
        self.model, self.fovea = model, model.fovea

    def reset(self, n: int, seed: int | None = None) -> None:
        super().reset(n, seed)
        self.model.backbone.reset(n)
        self._count, self.stopped = 0, np.zeros(n, bool)
        self._hidden: Tensor | None = None

    @torch.no_grad()
    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field = self.field_of(obs)
        now = self._moment(obs, field)
        state, self._hidden = self.model.head.follow(now, self._hidden)
        lasted = self._last_duration = self._lasted(state, duration)
        self._mixture, stop = self.model.head.predict(
            state[:, 0], lasted[:, 0], now.gaze[:, 0], now.landmarks.indexed(np.s_[:, 0])
        )
        self._grid = torch.tensor(field.grid - field.center)
        action = field.to_action(self._sample(self._mixture) + field.center).clamp(-1, 1).numpy()
        self.stopped |= (self._draw("logistic", len(stop)) < stop).numpy()
        return np.where(self.stopped[:, None], obs["gaze"].clip(-1, 1), action)

    def _moment(self, obs: Observation, field: Field) -> Moment:
        gaze, entrance = position(obs, "gaze"), position(obs, "entrance")
        n, marks = len(gaze), self.model.backbone(obs).indexed(np.s_[:, None])
        if self._count == 0:
            # No recorded gaze starts exactly on the entrance. Draw this subject's calibration offset instead.
            mean, spread = self.model.head.first_offset
            on_entrance = (gaze - entrance).abs().sum(1, keepdim=True) < 1e-3
            gaze = gaze + (mean + spread * self._draw("standard_normal", n, 2)) * on_entrance
            self._last, self._last_duration = entrance, torch.zeros(n, 1, 1)
        now = moments(gaze[:, None], self._last_duration, entrance, marks, field.center)._replace(
            saccade=(gaze - self._last)[:, None],
            step=torch.full((n, 1, 1), float(self._count)),
            last_duration=self._last_duration,
        )
        self._count, self._last = self._count + 1, gaze
        return now

    def _lasted(self, state: Tensor, seconds: np.ndarray | None) -> Tensor:
        """The fixation's standardised log duration: a replayed person's, or else a draw."""
        head = self.model.head
        if seconds is None:
            timing = head.duration(state)
            lasted = timing.mean + timing.stddev * self._draw("standard_normal", len(state), 1, 1)
        else:
            lasted = standardised(torch.tensor(seconds, dtype=torch.float32), head.log_duration).view(-1, 1, 1)
        mean, spread = head.log_duration
        self.duration = (mean + spread * lasted).exp().flatten().numpy()
        return lasted

    def _sample(self, mixture: Mixture) -> Tensor:
        n = len(mixture.mean)
        bump = (mixture.log_weight + self._draw("gumbel", *mixture.log_weight.shape)).argmax(1)
        return (mixture.mean + mixture.scale * self._draw("logistic", n, 1, 2))[torch.arange(n), bump]

    def priority(self) -> np.ndarray:
        return self._mixture.log_map(self._grid).numpy()

    def maps(self) -> dict[str, np.ndarray]:
        return {"next fixation": np.exp(self.priority())}

    def _draw(self, distribution: str, *shape: int) -> Tensor:
        return torch.tensor(getattr(self.rng, distribution)(size=shape), dtype=torch.float32)


def standardised(seconds: Tensor, log_duration: Tensor) -> Tensor:
    """Log durations in standard deviations, within ±4, and 0 where unknown."""
    return ((seconds.log() - log_duration[0]) / log_duration[1]).nan_to_num().clamp(-4, 4)


def load(card: HumanlikeCard, folder: Path) -> HumanlikeAgent:
    network = None
    if card.network is not None:
        network = network_class(card.network)(as_fovea(card.fovea), card.size)
    model = HumanlikeModel(network, card.width)
    load_weights(folder, model)
    return HumanlikeAgent(model)
