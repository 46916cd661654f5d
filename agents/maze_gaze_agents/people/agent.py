"""`humanlike` and `maze-blind` as agents."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from maze_gaze_agents.core.agent import Agent, Observation
from maze_gaze_agents.core.cards import HumanlikeCard
from maze_gaze_agents.core.durations import log_normal
from maze_gaze_agents.core.storage import load_weights
from maze_gaze_agents.differentiable.batches import threads_kept_for_batches
from maze_gaze_agents.differentiable.observations import position
from maze_gaze_agents.models.mixture import Mixture
from maze_gaze_agents.networks import NETWORKS
from maze_gaze_agents.people.backbone import Backbone
from maze_gaze_agents.people.backbones import backbone_for
from maze_gaze_agents.people.features import FixationFeatures, standardised
from maze_gaze_agents.people.head import STRANGER, Head
from maze_gaze_agents.people.simulated import SIMULATION, Simulated
from maze_gaze_env import Field
from maze_gaze_env.support.validation import check_choice
from maze_gaze_env.task.fovea import as_fovea


class HumanlikeModel(nn.Module):
    def __init__(self, backbone: Backbone, width: int, subjects: Mapping[str, list[str]] | None = None) -> None:
        """`subjects` are those that it is adapted to, as its card has them."""
        super().__init__()
        self.backbone = backbone.requires_grad_(False)
        self.subjects = {} if subjects is None else dict(subjects)
        self.head = Head(backbone, width, len(self.subjects))

    def numbers_of(self, subjects: Sequence[str | None]) -> Tensor:
        numbers: dict[str | None, int] = {subject: number for number, subject in enumerate(self.subjects)}
        return torch.tensor([numbers.get(subject, STRANGER) for subject in subjects])


class HumanlikeAgent(Agent):
    """Samples a person's scanpath. After `act`, `duration` holds the seconds that the fixation lasted.

    Once it judges that a person would have ended the trial, its gaze stays where it is.
    """

    _expected: Sequence[str | None] | None = None

    def __init__(self, model: HumanlikeModel) -> None:
        self.model = model
        self.fovea = model.backbone.fovea
        self.subjects = model.subjects
        in_the_head = sum(weight.numel() for weight in model.head.parameters())
        self.fitted_parameters = in_the_head + model.backbone.fitted_parameters

    def expect_subjects(self, subjects: Sequence[str | None]) -> None:
        self._expected = subjects

    def reset(self, n: int, seed: int | None = None) -> None:
        super().reset(n, seed)
        self._subject_numbers = self.model.numbers_of([None] * n if self._expected is None else self._expected)
        self._expected = None
        self.model.backbone.reset(n)
        self.stopped = np.zeros(n, bool)
        self._fixations = 0
        self._last_duration = torch.zeros(n, 1, 1)
        self._hidden: Tensor | None = None
        self._is_taken_in = False  # the current fixation

    @torch.no_grad()
    @threads_kept_for_batches()
    def duration_priority(self, obs: Observation) -> np.ndarray:
        self._take_in(obs)
        head = self.model.head
        timing = head.duration(self._state[:, 0])
        mean, spread = head.log_duration
        return log_normal((mean + spread * timing.mean[:, 0]).numpy(), (spread * timing.stddev[:, 0]).numpy())

    @torch.no_grad()
    @threads_kept_for_batches()
    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field = self.field_of(obs)
        self._take_in(obs)
        self._is_taken_in = False
        self._last_duration = self._standardised_duration(self._state, duration)

        now = np.s_[:, 0]  # the head takes whole trials, and this is a trial of one fixation
        landmarks = self._now.landmarks.indexed(now)
        head = self.model.head
        self._mixture, stop = head.predict(self._state[now], self._last_duration[now], self._now.gaze[now], landmarks)
        self._stop_chance = stop.sigmoid().numpy()
        self._grid = torch.tensor(field.grid - field.center)

        action = field.to_action(self._sample(self._mixture) + field.center).numpy()
        self.stopped |= (self._draw(self.rng.logistic, len(stop)) < stop).numpy()
        return np.where(self.stopped[:, None], obs["gaze"], action).clip(-1, 1)

    def stop_chance(self) -> np.ndarray:
        return self._stop_chance

    def _take_in(self, obs: Observation) -> None:
        """Once for each fixation."""
        if not self._is_taken_in:
            self._now = self._features(obs, self.field_of(obs))
            self._state, self._hidden = self.model.head.follow(self._now, self._subject_numbers, self._hidden)
            self._is_taken_in = True

    def _features(self, obs: Observation, field: Field) -> FixationFeatures:
        gaze = position(obs, "gaze")
        entrance = position(obs, "entrance")
        landmarks = self.model.backbone(obs).indexed(np.s_[:, None])
        if self._fixations == 0:
            gaze = self._miscalibrated(gaze, entrance)
            self._last_gaze = entrance

        as_if_first = FixationFeatures.of_trials(gaze[:, None], self._last_duration, entrance, landmarks, field.center)
        features = as_if_first._replace(
            saccade=(gaze - self._last_gaze)[:, None],
            step=torch.full((len(gaze), 1, 1), float(self._fixations)),
            last_duration=self._last_duration,
        )
        self._fixations += 1
        self._last_gaze = gaze
        return features

    def _miscalibrated(self, gaze: Tensor, entrance: Tensor) -> Tensor:
        """No recorded gaze starts exactly on the entrance. Where this one does, draw a calibration offset."""
        mean, spread = self.model.head.first_offset
        offset = mean + spread * self._draw(self.rng.standard_normal, len(gaze), 2)
        on_entrance = (gaze - entrance).abs().sum(1, keepdim=True) < 1e-3
        return torch.where(on_entrance, gaze + offset, gaze)

    def _standardised_duration(self, state: Tensor, seconds: np.ndarray | None) -> Tensor:
        """A replayed person's, or else a draw."""
        head = self.model.head
        if seconds is None:
            timing = head.duration(state)
            lasted = timing.mean + timing.stddev * self._draw(self.rng.standard_normal, len(state), 1, 1)
        else:
            lasted = standardised(torch.tensor(seconds, dtype=torch.float32), head.log_duration).view(-1, 1, 1)
        mean, spread = head.log_duration
        self.duration = (mean + spread * lasted).exp().flatten().numpy()
        return lasted

    def _sample(self, mixture: Mixture) -> Tensor:
        n, bumps = mixture.log_weight.shape
        chosen = (mixture.log_weight + self._draw(self.rng.gumbel, n, bumps)).argmax(1)  # the Gumbel-max trick
        from_each_bump = mixture.mean + mixture.scale * self._draw(self.rng.logistic, n, 1, 2)
        return from_each_bump[torch.arange(n), chosen]

    def priority(self) -> np.ndarray:
        return self._mixture.log_map(self._grid).numpy()

    def maps(self) -> dict[str, np.ndarray]:
        return {"next fixation": np.exp(self.priority())}

    def _draw(self, distribution: Callable[..., np.ndarray], *shape: int) -> Tensor:
        return torch.tensor(distribution(size=shape), dtype=torch.float32)


def load(card: HumanlikeCard, folder: Path) -> HumanlikeAgent:
    model = HumanlikeModel(_untrained_backbone(card), card.width, card.adapted_to)
    load_weights(folder, model)
    return HumanlikeAgent(model)


def _untrained_backbone(card: HumanlikeCard) -> Backbone:
    if card.network is None:
        return backbone_for(None)
    check_choice("network", card.network, [SIMULATION, *NETWORKS])
    if card.network == SIMULATION:
        return Simulated(as_fovea(card.fovea))
    return backbone_for(NETWORKS[card.network](as_fovea(card.fovea), card.size))
