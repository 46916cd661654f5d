"""What the optimiser holds: a network's own weights, or the free parameters from which they are computed."""

from typing import Any

import torch
from torch import Tensor, nn

from maze_gaze_agents.networks import GazeNetwork


class Weights:
    """The network's own."""

    def __init__(self, network: GazeNetwork, holder: nn.Module) -> None:
        self.network = network
        self.holder = holder
        self.free = list(holder.parameters())

    def backward(self, loss: Tensor) -> None:
        """Give the free parameters the gradient of `loss`, and no other."""
        self.network.zero_grad()
        loss.backward()

    def refresh(self) -> None:
        """Bring the network up to date with the free parameters."""

    def gradients_are_finite(self) -> bool:
        gradients = [parameter.grad for parameter in self.free if parameter.grad is not None]
        return bool(nn.utils.get_total_norm(gradients).isfinite())


class TiedWeights(Weights):
    """Those of a parametrized twin. They are computed once for each update, not for each step of an unroll."""

    def backward(self, loss: Tensor) -> None:
        super().backward(loss)
        self.holder.zero_grad()
        gradients = [torch.zeros_like(own) if own.grad is None else own.grad for own in self.network.parameters()]
        torch.autograd.backward(self._computed, gradients)

    def refresh(self) -> None:
        self._computed = []
        for name, own in self.network.named_parameters():
            layer, _, kind = name.rpartition(".")
            self._computed.append(getattr(self.holder.get_submodule(layer), kind))
            own.data.copy_(self._computed[-1].detach())


def from_version_1(state: dict[str, Any], holder: nn.Module) -> dict[str, Any]:
    """A version 1 checkpoint names the free parameters otherwise, and lists them in another order."""
    old = state["weights"]
    tied = [name for name in old if name.startswith("parts.")]
    if not tied:
        return state | {"free": {name.removeprefix("network."): weight for name, weight in old.items()}}

    weights = {_new_name(name): old[name] for name in tied}
    old_places = {name: place for place, name in enumerate(weights)}
    old_moments = state["optimizer"]["state"]
    moments = {place: old_moments[old_places[name]] for place, (name, _) in enumerate(holder.named_parameters())}
    return state | {"free": weights, "optimizer": state["optimizer"] | {"state": moments}}


def _new_name(old: str) -> str:
    if old == "parts.smooth.free":
        return "saccade.7.parametrizations.weight.0.corners"
    block, layer, kind = old.split(".")[1].split("_")  # as in "parts.memory_0_weight.free"
    return f"{block}.{layer}.parametrizations.{kind}.original"
