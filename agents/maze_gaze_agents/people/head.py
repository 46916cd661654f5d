"""The part that is fitted to people: a recurrent mixture density over the next fixation."""

import torch
from torch import Tensor, nn
from torch.distributions import Normal
from torch.nn.functional import softplus

from maze_gaze_agents.models.mixture import Mixture
from maze_gaze_agents.people.backbone import Backbone
from maze_gaze_agents.people.features import FIXATION_INPUTS, LANDMARK_INPUTS, FixationFeatures, landmark_inputs
from maze_gaze_agents.people.landmarks import COUNT, Landmarks

STRANGER = -1

# What one unit of each of the network's outputs is worth.
_LOG_WEIGHT = 2
_OVERSHOOT = 0.3  # of the way to the landmark
_OWN_SHIFT = 4  # pixels
_SHARED_SHIFT = 2
_SCALE = 1.5
_LEAST_SCALE = 0.2
_LEAST_DURATION_SPREAD = 0.05


class Head(nn.Module):
    """A GRU follows the trial, and so can infer a subject's calibration offset and length of saccade."""

    def __init__(self, backbone: Backbone, width: int, subjects: int = 0) -> None:
        super().__init__()
        self.width = width
        self.embed = nn.Sequential(
            nn.Linear(FIXATION_INPUTS + 2 * backbone.traits + backbone.features, width), nn.SiLU()
        )
        self.gru = nn.GRU(width, width, batch_first=True)
        self.timing = nn.Linear(2 * width, 2)
        self.shared = nn.Sequential(nn.Linear(2 * width + 1, width), nn.SiLU(), nn.Linear(width, width + 3))
        self.own = nn.Linear(LANDMARK_INPUTS + backbone.traits, width)
        self.identity = nn.Parameter(0.3 * torch.randn(COUNT, width))
        self.bump = nn.Sequential(nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 6))
        # What is added to a subject's embedding and to her state, once it has been adapted to her.
        self.personal = nn.Parameter(torch.zeros(subjects, 3 * width)) if subjects else None
        # Each is a mean and a standard deviation.
        self.first_offset = nn.Buffer(torch.zeros(2, 2))  # of the first fixation from the entrance
        self.log_duration = nn.Buffer(torch.tensor([-1.4, 0.5]))  # in seconds

    def follow(
        self, features: FixationFeatures, subjects: Tensor, hidden: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The state (n, steps, 2 · width) at each fixation, and the GRU's own after the last.

        `subjects` (n,) are rows of `personal`, and `STRANGER` for anyone else.
        """
        personal = torch.zeros(len(subjects), 3 * self.width)
        if self.personal is not None:
            personal = torch.where(subjects[:, None] == STRANGER, 0, self.personal[subjects])
        for_embedding, for_state = personal[:, None].split([self.width, 2 * self.width], 2)

        mix, activation = self.embed
        embedded = activation(mix(features.inputs()) + for_embedding)
        remembered, hidden = self.gru(embedded, hidden)
        return torch.cat([embedded, remembered], 2) + for_state, hidden

    def duration(self, state: Tensor) -> Normal:
        """Of this fixation, as a standardised log."""
        mean, unbounded_spread = self.timing(state).split(1, -1)
        spread = softplus(unbounded_spread + 0.5) + _LEAST_DURATION_SPREAD  # about 1 before any learning
        return Normal(mean, spread, validate_args=False)

    def predict(self, state: Tensor, duration: Tensor, gaze: Tensor, landmarks: Landmarks) -> tuple[Mixture, Tensor]:
        """Where the next fixation falls if there is one, and the log-odds that there is none."""
        for_all_landmarks = self.shared(torch.cat([state, duration], -1))[..., None, :]
        shared, shared_shift, stop = for_all_landmarks.split([self.width, 2, 1], -1)

        gaze = gaze[..., None, :]
        offsets = landmarks.position - gaze
        hidden = shared + self.identity + self.own(landmark_inputs(landmarks, offsets))
        weight, overshoot, own_shift, scale = self.bump(hidden).split([1, 1, 2, 2], -1)

        aim = gaze + (1 + _OVERSHOOT * overshoot) * offsets
        mixture = Mixture(
            log_weight=(landmarks.log_prior + _LOG_WEIGHT * weight[..., 0]).log_softmax(-1),
            mean=aim + _OWN_SHIFT * own_shift + _SHARED_SHIFT * shared_shift,
            scale=_LEAST_SCALE + _SCALE * softplus(scale),
        )
        return mixture, stop[..., 0, 0]
