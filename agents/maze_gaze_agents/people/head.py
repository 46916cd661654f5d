"""The part that is fitted to people: a recurrent mixture density over the next fixation."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, softplus

from maze_gaze_agents.people.backbones import Landmarks

_UNIT = 8.0  # pixels: about a saccade
_AHEAD = 11  # the landmark five cells on from the gaze
_FLOOR = 1e-3  # the weight of a uniform map


class Moment(NamedTuple):
    """What is known of a fixation as it begins. All is (n, steps, ...), and positions are from the maze's centre."""

    gaze: Tensor
    saccade: Tensor  # the one that landed here; at first, the offset from the entrance
    entrance: Tensor
    screen: Tensor  # (n, steps, 2, 2): right and down
    step: Tensor  # (n, steps, 1): saccades so far
    last_duration: Tensor  # (n, steps, 1): standardised log
    landmarks: Landmarks

    def turned(self, turn: Tensor) -> "Moment":
        """The same after `turn` (n, 2, 2), a symmetry of the square for each trial."""

        def apply(vectors: Tensor) -> Tensor:
            return (vectors.reshape(len(turn), -1, 2) @ turn).view(vectors.shape)

        marks = self.landmarks._replace(position=apply(self.landmarks.position), course=apply(self.landmarks.course))
        turned = apply(self.gaze), apply(self.saccade), apply(self.entrance), apply(self.screen)
        return Moment(*turned, self.step, self.last_duration, marks)


class Mixture(NamedTuple):
    """Logistic bumps, one for each landmark."""

    log_weight: Tensor  # (..., landmarks)
    mean: Tensor  # (..., landmarks, 2)
    scale: Tensor

    def log_probability(self, xy: Tensor, cells: int) -> Tensor:
        """Of the pixel round `xy` (..., 2), in a field of so many cells."""
        bumps = _log_mass(xy[..., None, :] - self.mean, self.scale).sum(-1)
        return ((self.log_weight + bumps).logsumexp(-1).exp() + _FLOOR / cells).log()

    def log_map(self, grid: Tensor) -> Tensor:
        """(n, y, x) on the pixels `grid`."""
        across, down = _log_mass(grid - self.mean[..., None], self.scale[..., None]).clamp(min=-30).exp().unbind(2)
        return ((down * self.log_weight.exp()[..., None]).mT @ across + _FLOOR / len(grid) ** 2).log()


class Head(nn.Module):
    """A GRU follows the trial, and so can infer a subject's calibration offset and length of saccade."""

    def __init__(self, landmarks: int, features: int, width: int) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(31 + features, width), nn.SiLU())
        self.gru = nn.GRU(width, width, batch_first=True)
        self.timing = nn.Linear(2 * width, 2)
        self.shared = nn.Sequential(nn.Linear(2 * width + 1, width), nn.SiLU(), nn.Linear(width, width + 3))
        self.own, self.identity = nn.Linear(11, width), nn.Parameter(0.3 * torch.randn(landmarks, width))
        self.bump = nn.Sequential(nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 6))
        # The mean and standard deviation of the first fixation's offset from the entrance, and of log seconds.
        self.first_offset, self.log_duration = nn.Buffer(torch.zeros(2, 2)), nn.Buffer(torch.tensor([-1.4, 0.5]))

    def follow(self, now: Moment, hidden: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The state (n, steps, 2 · width) at each fixation, and the GRU's own after the last."""
        marks = now.landmarks
        offsets = marks.position - now.gaze[:, :, None]
        on_path, ahead, to_exit = offsets[:, :, 0], offsets[:, :, _AHEAD], offsets[:, :, -1]
        inputs = [
            now.gaze / (2 * _UNIT),
            (now.gaze - now.entrance) / (2 * _UNIT),
            now.screen.flatten(2),
            now.saccade / _UNIT,
            _length(now.saccade),
            2 * (on_path / 3).tanh(),
            marks.course[:, :, 0].flatten(2) / 4,
            (ahead / _UNIT).asinh(),
            (to_exit / _UNIT).asinh(),
            _length(to_exit),
            marks.traits[:, :, [0, -1]].flatten(2),
            now.step == 0,
            now.step == 1,
            now.step.log1p(),
            now.last_duration,
            now.saccade.abs().amin(2, keepdim=True) / _UNIT,  # how oblique it was
        ]
        embedded = self.embed(torch.cat([*inputs, marks.context], 2))
        remembered, hidden = self.gru(embedded, hidden)
        return torch.cat([embedded, remembered], 2), hidden

    def duration(self, state: Tensor) -> torch.distributions.Normal:
        """Of this fixation, as a standardised log."""
        mean, spread = self.timing(state).split(1, -1)
        return torch.distributions.Normal(mean, softplus(spread + 0.5) + 0.05, validate_args=False)

    def predict(self, state: Tensor, duration: Tensor, gaze: Tensor, marks: Landmarks) -> tuple[Mixture, Tensor]:
        """Where the next fixation falls if there is one, and the log-odds that there is none."""
        shared, offset, stop = self.shared(torch.cat([state, duration], -1)).split([self.identity.shape[1], 2, 1], -1)
        toward = marks.position - gaze[..., None, :]
        own = [
            (toward / _UNIT).asinh(),
            _length(toward),
            marks.course.flatten(-2) / 4,
            marks.traits,
            toward.abs() / (2 * _UNIT),
        ]
        hidden = shared[..., None, :] + self.identity + self.own(torch.cat(own, -1))
        weight, pull, shift, scale = self.bump(hidden).split([1, 1, 2, 2], -1)
        mean = gaze[..., None, :] + (1 + 0.3 * pull) * toward + 4 * shift + 2 * offset[..., None, :]
        return Mixture((2 * weight[..., 0]).log_softmax(-1), mean, 0.2 + 1.5 * softplus(scale)), stop[..., 0]


def _length(vectors: Tensor) -> Tensor:
    return (vectors.norm(dim=-1, keepdim=True) / 3).log1p()


def _log_mass(offset: Tensor, scale: Tensor) -> Tensor:
    """The log of a logistic distribution's mass within half a pixel of `offset`."""
    return logsigmoid((offset + 0.5) / scale) + logsigmoid((0.5 - offset) / scale) + (-torch.expm1(-1 / scale)).log()
