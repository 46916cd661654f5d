"""What the head is told about the maze. A backbone turns each observation of an episode, in order, into landmarks."""

from torch import Tensor, nn

from maze_gaze_env import Fovea

COURSE = 2  # cells before and after a landmark


class Backbone(nn.Module):
    features = 0
    """The width of its landmarks' `context`."""
    traits = 2
    """And of their `traits`."""
    can_be_turned = True
    """Whether its landmarks for a turned or mirrored maze are its landmarks turned or mirrored."""
    fitted_parameters = 0
    fovea: Fovea | None = None

    def reset(self, n: int) -> None:
        """n episodes begin."""


def at_each(values: Tensor, places: Tensor) -> Tensor:
    """(n, landmarks, k) from `values` (n, places, k), at each landmark's place."""
    return values.take_along_dim(places[..., None], 1)
