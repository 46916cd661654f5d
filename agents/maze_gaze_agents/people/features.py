"""What is known of a fixation as it begins, and the same as inputs of about unit size for a network."""

from typing import NamedTuple

import torch
from torch import Tensor

from maze_gaze_agents.people.landmarks import AHEAD, EXIT, HERE, Landmarks

# Besides the traits of two landmarks, and of one.
FIXATION_INPUTS = 27
LANDMARK_INPUTS = 9

# Typical lengths, in pixels.
_SACCADE = 8.0
_MISS = 3.0  # of the path, by a gaze that follows it
_COURSE = 4.0  # from a landmark to the path a little before or after it


class FixationFeatures(NamedTuple):
    """All is (n, steps, ...), and positions are from the maze's centre."""

    gaze: Tensor
    saccade: Tensor  # the one that landed here; at first, the offset from the entrance
    entrance: Tensor
    screen: Tensor  # (n, steps, 2, 2): right and down
    step: Tensor  # (n, steps, 1): saccades so far
    last_duration: Tensor  # (n, steps, 1): standardised log
    landmarks: Landmarks

    @classmethod
    def of_trials(
        cls, fixations: Tensor, durations: Tensor, entrance: Tensor, landmarks: Landmarks, center: float
    ) -> FixationFeatures:
        """From fixations (n, k, 2) in pixels, standardised log durations (n, k, 1), and the landmarks at each."""
        n, k, _ = fixations.shape
        return cls(
            gaze=fixations - center,
            saccade=fixations.diff(dim=1, prepend=entrance[:, None]),
            entrance=entrance[:, None].expand(n, k, 2) - center,
            screen=torch.eye(2).expand(n, k, 2, 2),
            step=torch.arange(float(k)).expand(n, k)[..., None],
            last_duration=torch.cat([torch.zeros(n, 1, 1), durations[:, :-1]], 1),
            landmarks=landmarks._replace(position=landmarks.position - center),
        )

    def turned(self, turn: Tensor) -> FixationFeatures:
        """The same after `turn` (n, 2, 2), a symmetry of the square for each trial."""

        def apply(vectors: Tensor) -> Tensor:
            return (vectors.reshape(len(turn), -1, 2) @ turn).view(vectors.shape)

        landmarks = self.landmarks
        return self._replace(
            gaze=apply(self.gaze),
            saccade=apply(self.saccade),
            entrance=apply(self.entrance),
            screen=apply(self.screen),
            landmarks=landmarks._replace(position=apply(landmarks.position), course=apply(landmarks.course)),
        )

    def inputs(self) -> Tensor:
        """(n, steps, FIXATION_INPUTS + 2 · traits + the context's width)"""
        landmarks = self.landmarks
        offsets = landmarks.position - self.gaze[:, :, None]
        to_path = 2 * (offsets[:, :, HERE] / _MISS).tanh()  # saturates, since a gaze far off the path is just that
        to_exit = offsets[:, :, EXIT]
        obliqueness = self.saccade.abs().amin(2, keepdim=True) / _SACCADE
        inputs = [
            self.gaze / (2 * _SACCADE),
            (self.gaze - self.entrance) / (2 * _SACCADE),
            self.screen.flatten(2),
            self.saccade / _SACCADE,
            _log_length(self.saccade),
            to_path,
            landmarks.course[:, :, HERE].flatten(2) / _COURSE,
            _compressed(offsets[:, :, AHEAD]),
            _compressed(to_exit),
            _log_length(to_exit),
            landmarks.traits[:, :, [HERE, EXIT]].flatten(2),
            (self.step == 0).float(),
            (self.step == 1).float(),
            self.step.log1p(),
            self.last_duration,
            obliqueness,
            landmarks.context,
        ]
        return torch.cat(inputs, 2)


def landmark_inputs(landmarks: Landmarks, offsets: Tensor) -> Tensor:
    """(..., landmarks, LANDMARK_INPUTS + traits), given each one's offset from the gaze."""
    inputs = [
        _compressed(offsets),
        _log_length(offsets),
        landmarks.course.flatten(-2) / _COURSE,
        landmarks.traits,
        offsets.abs() / (2 * _SACCADE),
    ]
    return torch.cat(inputs, -1)


def standardised(seconds: Tensor, log_duration: Tensor) -> Tensor:
    """Log durations in standard deviations, within ±4, and 0 where unknown."""
    mean, sd = log_duration
    return ((seconds.log() - mean) / sd).nan_to_num().clamp(-4, 4)


def _compressed(offsets: Tensor) -> Tensor:
    """Linear up to about a saccade, and logarithmic beyond."""
    return (offsets / _SACCADE).asinh()


def _log_length(vectors: Tensor) -> Tensor:
    return (vectors.norm(dim=-1, keepdim=True) / _MISS).log1p()
