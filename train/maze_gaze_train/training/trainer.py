"""What a method of training offers to `runs.train`."""

from collections.abc import Mapping
from typing import Any, Protocol

from torch import Tensor

from maze_gaze_agents.core.cards import Card
from maze_gaze_agents.interface import AgentLike


class Trainer(Protocol):
    """It is made from its recipe. Its randomness depends on the seed and the iteration alone."""

    glimpses: int
    """Environment steps, or their like, used so far."""

    def step(self, iteration: int, progress: float) -> None:
        """One update, `progress` (0 to 1) of the way through the budget."""

    def has_converged(self) -> bool:
        """Whether there is nothing left to spend the budget on."""
        return False

    def finish(self) -> None:
        """The last update has been made."""
        return None

    def figures(self) -> dict[str, float]:
        """Running figures for the progress bar and the curves."""

    def state_dict(self) -> dict[str, Any]:
        """Tensors and plain Python values, from which training goes on exactly."""

    def load_state_dict(self, state: dict[str, Any]) -> None: ...

    def agent(self) -> AgentLike:
        """The agent as it stands."""

    def card(self) -> Card:
        """What the agent is. The run adds how it was made."""

    def weights(self) -> Mapping[str, Tensor]: ...
