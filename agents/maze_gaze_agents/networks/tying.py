"""Better coordinates for learning the paper's network. Its architecture and its saved weights stay as they are.

Three facts about the task are built into the map from what the optimiser holds to the network's weights:

- A quarter turn of the maze should turn the outputs. So channels come in orbits that a turn permutes, and
  each maze teaches all four orientations.
- A corridor means the same anywhere. So the first linear layer varies smoothly with place, plus a remainder.
- Outputs are positions in the maze, so they start near its centre and move in units of its radius.
"""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrize import register_parametrization

from maze_gaze_agents.networks.base import GazeNetwork
from maze_gaze_env.support.errors import UserError

_REMAINDER = 0.25  # the scale of the linear layer's free part
_INPUT_GAIN = 3.0  # the seen image and the acuity are faint beside the memory
_LARGEST_MATRIX = 200  # columns. The optimiser preconditions along each axis, so a wider kernel keeps three


def tied_twin(network: GazeNetwork, trained: bool) -> nn.Module:
    """A copy of the paper's network, with every weight and bias parametrized."""
    twin = copy.deepcopy(network)
    for name, (outputs, inputs) in _turns_of_layers().items():
        layer = twin.get_submodule(name)
        weight = layer.get_parameter("weight").detach().clone()
        bias = layer.get_parameter("bias").detach().clone()
        weight_tie, bias_tie = _ties(name, weight.shape, outputs, inputs, network.field.center)
        register_parametrization(layer, "weight", weight_tie, unsafe=True)  # the free kernel has a shape of its own
        register_parametrization(layer, "bias", bias_tie, unsafe=True)
        if not trained:
            _initialise(name, layer, weight_tie)
        elif not (_is_still(layer, "weight", weight) and _is_still(layer, "bias", bias)):
            raise UserError("the weights to start from are not symmetric: add --no-symmetric")
    return twin


class _Tie(nn.Module):
    """`scale · (a kernel that commutes with quarter turns) + offset`. That kernel is a free one's mean over all four.

    `outputs` and `inputs` say how a turn permutes the channels. Turning a kernel whose entries are numbered gives,
    once and for all, the place and the sign from which each entry comes.
    """

    def __init__(
        self, shape: torch.Size, outputs: Tensor, inputs: Tensor, scale: Tensor | float = 1.0, offset: float = 0.0
    ) -> None:
        super().__init__()
        self.shape = shape
        self.offset = offset
        self.scale = nn.Buffer(torch.as_tensor(scale), persistent=False)
        side = round((shape.numel() / len(outputs) / len(inputs)) ** 0.5)
        self.kernel_shape = (len(outputs), len(inputs), side, side)

        numbered = torch.arange(1.0, 1 + shape.numel()).view(self.kernel_shape)
        turned = torch.einsum("ao,bi,oiyx->abyx", outputs, inputs, numbered.rot90(1, (2, 3))).flatten()
        quarter = turned.abs().long() - 1
        sign = turned.sign()
        self.sources = nn.Buffer(torch.stack([quarter, quarter[quarter]]), persistent=False)
        self.signs = nn.Buffer(torch.stack([sign, sign * sign[quarter]]), persistent=False)

    def forward(self, free: Tensor) -> Tensor:
        return (self.symmetric(free) * self.scale + self.offset).view(self.shape)

    def right_inverse(self, weight: Tensor) -> Tensor:
        return self.as_free((weight.reshape(self.kernel_shape) - self.offset) / self.scale)

    def symmetric(self, free: Tensor) -> Tensor:
        total = free.flatten()
        for source, sign in zip(self.sources, self.signs, strict=True):  # a quarter turn, then a half
            total = torch.addcmul(total, total.index_select(0, source), sign)
        return total.view(self.kernel_shape) / 4

    def as_free(self, kernel: Tensor) -> Tensor:
        """In the shape that suits the optimiser: a vector for a bias, and a matrix for a small kernel."""
        outputs, inputs, side, _ = self.kernel_shape
        if inputs * side**2 == 1:
            return kernel.reshape(outputs)
        if inputs * side**2 < _LARGEST_MATRIX:
            return kernel.reshape(outputs, -1)
        return kernel.reshape(outputs, inputs, -1)


class _SmoothTie(_Tie):
    """A linear layer over places: weights at the four corners, interpolated, plus a free remainder."""

    def __init__(self, shape: torch.Size, outputs: Tensor, inputs: Tensor) -> None:
        super().__init__(shape, outputs, inputs, _REMAINDER)
        corners = torch.Size([len(outputs), len(inputs), *[min(2, self.kernel_shape[2])] * 2])
        self.corner_tie = _Tie(corners, outputs, inputs)
        self.corners = nn.Parameter(self.corner_tie.as_free(torch.zeros(corners)))

    def forward(self, free: Tensor) -> Tensor:
        corners = self.corner_tie(self.corners)
        smooth = functional.interpolate(corners, self.kernel_shape[2], mode="bilinear", align_corners=True)
        return super().forward(free) + smooth.reshape(self.shape)


def _turns_of_layers() -> dict[str, tuple[Tensor, Tensor]]:
    """How a quarter turn acts on each layer's outputs, and on its inputs."""
    memory_orbits = [1, 1, 2, 4]
    memory = _turn(memory_orbits)
    stacked = _turn([1, *memory_orbits, 1])  # the seen image, the memory and the acuity
    hidden = {width: _turn([4] * (width // 4)) for width in (16, 32, 64)}
    position = torch.tensor([[0.0, 1], [-1, 0]])
    layers = {
        "memory.0": (memory, stacked),
        "memory.2": (memory, memory),
        "memory.4": (memory, memory),
        "saccade.0": (hidden[32], stacked),
        "saccade.2": (hidden[32], hidden[32]),
        "saccade.4": (hidden[64], hidden[32]),
        "saccade.7": (hidden[64], hidden[64]),
    }
    for head in ("gaze", "ball"):
        layers[f"{head}.0"] = (hidden[16], hidden[64])
        layers[f"{head}.2"] = (hidden[16], hidden[16])
        layers[f"{head}.4"] = (position, hidden[16])
    return layers


def _turn(orbits: list[int]) -> Tensor:
    """The permutation that moves each channel one place round its orbit."""
    return torch.block_diag(*(torch.eye(length).roll(1, 1) for length in orbits))


def _ties(layer: str, shape: torch.Size, outputs: Tensor, inputs: Tensor, radius: float) -> tuple[_Tie, _Tie]:
    """Of a layer's weight, and of its bias."""
    scalar = _turn([1])
    if layer in ("gaze.4", "ball.4"):
        return _Tie(shape, outputs, inputs, radius), _Tie(shape[:1], outputs, scalar, radius, offset=radius)
    bias = _Tie(shape[:1], outputs, scalar)
    if layer in ("memory.0", "saccade.0"):
        gains = torch.tensor([_INPUT_GAIN, *[1] * 8, _INPUT_GAIN]).view(-1, 1, 1)
        return _Tie(shape, outputs, inputs, gains), bias
    if layer == "saccade.7":
        return _SmoothTie(shape, outputs, inputs), bias
    return _Tie(shape, outputs, inputs), bias


@torch.no_grad()
def _initialise(name: str, layer: nn.Module, tie: _Tie) -> None:
    gain = {"saccade.7": 0.3, "gaze.4": 0.1, "ball.4": 0.1}.get(name, 1)
    kernel = _random_kernel(tie, gain)
    if name.startswith("memory"):  # start out remembering: each channel passes on itself
        first_memory_input = 1 if name == "memory.0" else 0
        identity = torch.eye(8, kernel.shape[1]).roll(first_memory_input, 1)
        kernel *= 0.3
        kernel[:, :, 1, 1] += 0.8 * identity
    layer.get_parameter("parametrizations.weight.original").copy_(tie.as_free(kernel))
    layer.get_parameter("parametrizations.bias.original").zero_()
    if isinstance(tie, _SmoothTie):
        tie.corners.copy_(tie.corner_tie.as_free(_random_kernel(tie.corner_tie, gain=0.9)))


def _random_kernel(tie: _Tie, gain: float) -> Tensor:
    """Symmetric, with `gain` times the spread of He's initialisation."""
    kernel = tie.symmetric(torch.randn(tie.kernel_shape))
    he_spread = (2 / kernel[0].numel()) ** 0.5
    return kernel * gain * he_spread / kernel.std()


def _is_still(layer: nn.Module, name: str, before: Tensor) -> bool:
    """Whether tying has left a weight as it was, as it does one that is symmetric already."""
    return torch.allclose(getattr(layer, name), before, atol=1e-4)
