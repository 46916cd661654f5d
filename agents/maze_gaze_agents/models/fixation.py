"""What a model is told of each fixation. None of it depends on the parameters, so a fit works it out once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from maze_gaze_agents.observers.belief import Belief
from maze_gaze_agents.observers.believed_path import BelievedPath
from maze_gaze_env import Fovea
from maze_gaze_env.support.arrays import Array, Observation
from maze_gaze_env.support.errors import UserError

USUAL_SECONDS = 0.25  # for a fixation of unknown duration

_POSITIONS = ("gaze", "previous_gaze", "entrance")


@dataclass(frozen=True)
class Fixation:
    """The current one, in each of n trials. Positions are (n, 2) pixels. A torch model gets tensors."""

    index: int
    """0 for a trial's first."""
    gaze: Array
    previous_gaze: Array
    """The entrance, at first."""
    entrance: Array
    path: BelievedPath
    """From all the glimpses so far."""
    features: Mapping[str, Array]
    """What the model's own `perceive` returned."""
    grid: Array
    """(57,): the pixels along either axis of a priority map."""
    duration: Array = None
    """(n,) seconds. None in `observe` and `duration_priority`, which come before it is known."""

    def squared_distances(self, xy: Array) -> Array:
        """(n, y, x): from each pixel of a priority map to each position."""
        dx = self.grid - xy[:, :1]
        dy = self.grid - xy[:, 1:]
        return dx[:, None] ** 2 + dy[:, :, None] ** 2

    def take(self, rows: np.ndarray) -> Fixation:
        positions = {name: getattr(self, name)[rows] for name in _POSITIONS}
        features = {name: values[rows] for name, values in self.features.items()}
        return replace(self, path=self.path.take(rows), features=features, **positions)

    def copy(self, as_tensors: bool) -> Fixation:
        """For a model, which may write on what it is given."""
        own: Callable[[np.ndarray], Array] = torch.tensor if as_tensors else np.array
        arrays = {name: own(getattr(self, name)) for name in (*_POSITIONS, "grid")}
        features = {name: own(values) for name, values in self.features.items()}
        return replace(self, path=BelievedPath(*map(own, self.path)), features=features, **arrays)

    def lasting(self, seconds: np.ndarray) -> Fixation:
        own = torch.tensor(seconds) if isinstance(self.gaze, torch.Tensor) else seconds.copy()
        return replace(self, duration=own)

    @classmethod
    def joined(cls, several: Sequence[Fixation]) -> Fixation:
        positions: dict[str, Array] = {
            name: np.concatenate([getattr(each, name) for each in several]) for name in _POSITIONS
        }
        features = {name: np.concatenate([each.features[name] for each in several]) for name in several[0].features}
        path = BelievedPath.joined([each.path for each in several])
        return replace(several[0], path=path, features=features, **positions)


class Perception:
    """Turns the observations of n episodes, in order, into fixations."""

    def __init__(self, fovea: Fovea, perceive: Callable[[Observation, Belief], Mapping[str, np.ndarray]]) -> None:
        self.belief = Belief(fovea)
        self.perceive = perceive

    def of(self, obs: Observation) -> Fixation:
        belief = self.belief
        previous_gaze = belief.gaze if belief.glimpses else None
        belief.observe(obs)

        features = {name: np.array(values) for name, values in self.perceive(obs, belief).items()}
        for name, values in features.items():
            if values.shape[:1] != belief.gaze.shape[:1]:
                raise UserError(f"perceive() must give a row for each episode, and {name!r} has shape {values.shape}")
        return Fixation(
            index=belief.glimpses - 1,
            gaze=belief.gaze.numpy(),
            previous_gaze=(belief.entrance if previous_gaze is None else previous_gaze).numpy(),
            entrance=belief.entrance.numpy(),
            path=BelievedPath.of(belief),
            features=features,
            grid=belief.field.grid,
        )
