"""One step of a gaze network. Ours and a user's are subclasses alike."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from maze_gaze_agents.differentiable.fovea import FoveaLayer
from maze_gaze_env import Field
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.fovea import FoveaLike


class Glimpse(NamedTuple):
    seen: Tensor  # (n, 1, side, side)
    m: Tensor  # (n, 1, side, side): the fovea's acuity
    entrance: Tensor  # (n, 2) pixels
    gaze: Tensor  # (n, 2) pixels: where it is looking now


class Output(NamedTuple):
    gaze: Tensor  # (n, 2) pixels: where to look next
    ball: Tensor | None = None  # (n, 2) pixels, if it simulates the ball
    memory: Any = None  # for the next step
    features: Tensor | None = None  # (n, ...): what the outputs were read from


class GazeNetwork(nn.Module):
    """A subclass gives `forward`. The rest is how it tells a trainer what it needs.

    Its constructor takes the fovea and the size first. Any further argument has a default, and becomes a setting.
    """

    fits_any_size: ClassVar[bool] = False
    """Whether one set of weights serves mazes of every size."""
    suits_bfloat16: ClassVar[bool] = False
    """Whether it may be trained under autocast."""
    suits_threads: ClassVar[bool] = False
    """Whether several threads may call it at once, each on part of a batch. It must draw nothing and keep nothing."""
    can_be_tied: ClassVar[bool] = False
    """Whether it has a `tied`."""

    def __init__(self, fovea: FoveaLike = "paper", size: int = 20) -> None:
        super().__init__()
        self.fovea = FoveaLayer(fovea)
        self.field = Field(size)

    def forward(self, glimpse: Glimpse, memory: Any = None) -> Output:
        """`memory` is None on an episode's first step, and then what the last step returned."""
        raise UserError(f"{type(self).__name__} needs a method forward(self, glimpse, memory)")

    def tied(self, trained: bool) -> nn.Module:
        """A twin whose weights are parametrized so that turning the maze turns the outputs.

        The twin's `parameters()` are what to optimise, and it has an attribute for each of this network's weights.
        They start as this network's if `trained`, and else at random.
        """
        raise NotImplementedError

    def ball_log_likelihood(self, features: Tensor, ball: Tensor) -> Tensor | None:
        """(steps, n) of the true `ball` (steps, n, 2), if the stacked `features` are a distribution over it."""
        return None

    def more_precisely(self) -> AbstractContextManager[None] | None:
        """A context in which to redo an update whose gradient overflowed, if this network's can."""
        return None

    def glimpse(self, obs: Mapping[str, Any]) -> Glimpse:
        """What a batched observation shows. From `TorchEnv`, it keeps its gradients."""
        seen = _as_tensor(obs["image"])
        field = Field.of(seen)
        gaze = field.to_pixels(_as_tensor(obs["gaze"]))
        entrance = field.to_pixels(_as_tensor(obs["entrance"]))
        return Glimpse(seen, self.fovea.mask(gaze, *seen.shape[2:]), entrance, gaze)

    def check_size(self, size: int) -> None:
        if size != self.field.size and not self.fits_any_size:
            raise UserError(f"this network is for mazes of {self.field.size} cells a side, not {size}")

    def check_output(self, output: object, n: int) -> None:
        """Of `forward`, for a batch of n."""
        name = type(self).__name__
        if not isinstance(output, Output):
            raise UserError(f"{name}.forward must return Output(gaze, ball, memory), not a {type(output).__name__}")
        positions = {"gaze": output.gaze} if output.ball is None else {"gaze": output.gaze, "ball": output.ball}
        for part, xy in positions.items():
            found = tuple(xy.shape) if isinstance(xy, Tensor) else type(xy).__name__
            if found != (n, 2):
                raise UserError(f"{name}'s {part} must be a tensor of shape {(n, 2)}, in pixels, not {found}")
        if output.features is not None and not isinstance(output.features, Tensor):
            raise UserError(f"{name}'s features must be one tensor, not a {type(output.features).__name__}")


def _as_tensor(batch: Any) -> Tensor:
    """NumPy's arrays are copied, since they may be read-only."""
    if isinstance(batch, Tensor):
        return batch
    return torch.tensor(batch)
