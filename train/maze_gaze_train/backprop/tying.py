"""Better coordinates for learning the paper's network. Its architecture and its saved weights stay as they are.

Three facts about the task are built into the map from what the optimiser holds to the network's weights:

- A quarter turn of the maze should turn the outputs. So channels come in orbits that a turn permutes, and
  each maze teaches all four orientations.
- A corridor means the same anywhere. So the first linear layer varies smoothly with place, plus a remainder.
- Outputs are positions in the maze, so they start near its centre and move in units of its radius.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from maze_gaze_agents.networks import PaperNetwork

_REMAINDER = 0.25  # the scale of the linear layer's free part
_INPUT_GAIN = 3.0  # the seen image and the acuity are faint beside the memory


class Untied(nn.Module):
    """The optimiser holds the network's own weights."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def write(self) -> None:
        """Bring the network's weights up to date."""

    def collect(self) -> None:
        """Pass the network's gradients on to the optimiser's parameters."""

    def free(self) -> list[nn.Parameter]:
        return list(self.network.parameters())


class Tied(Untied):
    def __init__(self, network: PaperNetwork, trained: bool = False) -> None:
        super().__init__(network)
        self.radius, self.places = network.field.center, (network.field.side - 7) // 8
        # A turn leaves a scalar alone, rotates a position, and moves hidden channels round orbits of 1, 2 or 4.
        memory, scalar, vector = [1, 1, 2, 4], _turn([1]), torch.tensor([[0.0, 1], [-1, 0]])
        stacked, kept, h16, h32, h64 = map(_turn, ([1, *memory, 1], memory, [4] * 4, [4] * 8, [4] * 16))
        layers = {  # how a turn acts on the outputs and on the inputs, and the kernel's size
            "memory.0": (kept, stacked, 3),
            "memory.2": (kept, kept, 3),
            "memory.4": (kept, kept, 3),
            "saccade.0": (h32, stacked, 3),
            "saccade.2": (h32, h32, 3),
            "saccade.4": (h64, h32, 3),
            "saccade.7": (h64, h64, self.places),
        }
        for head in ("gaze", "ball"):
            layers |= {f"{head}.0": (h16, h64, 1), f"{head}.2": (h16, h16, 1), f"{head}.4": (vector, h16, 1)}
        self.parts = nn.ModuleDict({"smooth": _Symmetric(h64, h64, min(2, self.places))})
        for name, (outputs, inputs, kernel) in layers.items():
            self.parts[_key(f"{name}.weight")] = _Symmetric(outputs, inputs, kernel)
            self.parts[_key(f"{name}.bias")] = _Symmetric(outputs, scalar, 1)
        self.register_buffer("gain", torch.tensor([_INPUT_GAIN, *[1] * 8, _INPUT_GAIN]).view(-1, 1, 1))
        if trained:
            self._adopt()
        else:
            self._initialise()

    def free(self) -> list[nn.Parameter]:
        return list(self.parts.parameters())

    def write(self) -> None:
        self._weights = [self._weight(name).reshape(own.shape) for name, own in self.network.named_parameters()]
        with torch.no_grad():
            for own, weight in zip(self.network.parameters(), self._weights, strict=True):
                own.copy_(weight)

    def collect(self) -> None:
        grads = [torch.zeros_like(own) if own.grad is None else own.grad for own in self.network.parameters()]
        torch.autograd.backward(self._weights, grads)

    def _weight(self, name: str) -> Tensor:
        scale, offset = self._affine(name)
        weight: Tensor = self.parts[_key(name)]() * scale + offset
        if name == "saccade.7.weight":
            smooth = self.parts["smooth"]()
            return weight + functional.interpolate(smooth, self.places, mode="bilinear", align_corners=True)
        return weight

    def _affine(self, name: str) -> tuple[Tensor | float, float]:
        if name in ("gaze.4.weight", "ball.4.weight", "gaze.4.bias", "ball.4.bias"):
            return self.radius, self.radius * name.endswith("bias")
        if name in ("memory.0.weight", "saccade.0.weight"):
            return self.get_buffer("gain"), 0
        return _REMAINDER if name == "saccade.7.weight" else 1, 0

    @torch.no_grad()
    def _initialise(self) -> None:
        scales = {"smooth": 0.9, "saccade_7_weight": 0.3, "gaze_4_weight": 0.1, "ball_4_weight": 0.1}
        for key, part in self.parts.items():
            if key.endswith("bias"):
                continue
            free = part.get_parameter("free").normal_()
            weight = part()
            weight *= scales.get(key, 1) * (2 / weight[0].numel()) ** 0.5 / weight.std()
            if key.startswith("memory"):  # start out remembering
                passed_on = torch.eye(8, 10).roll(int(key == "memory_0_weight"), 1)[:, : weight.shape[1]]
                weight *= 0.3
                weight[:, :, 1, 1] += 0.8 * passed_on
            free.copy_(weight.view_as(free))

    @torch.no_grad()
    def _adopt(self) -> None:
        for name, own in self.network.named_parameters():
            (scale, offset), free = self._affine(name), self.parts[_key(name)].get_parameter("free")
            free.copy_(((own - offset) / scale).reshape(free.shape))
            if not torch.allclose(self._weight(name).reshape(own.shape), own, atol=1e-4):
                raise ValueError("the weights to start from are not symmetric: add --no-symmetric")


class _Symmetric(nn.Module):
    """A kernel that commutes with quarter turns: the mean of a free kernel over all four.

    `outputs` and `inputs` say how a turn permutes the channels. Turning a kernel whose entries are numbered gives,
    once and for all, the place and the sign from which each entry comes.
    """

    def __init__(self, outputs: Tensor, inputs: Tensor, kernel: int) -> None:
        super().__init__()
        self.shape = (len(outputs), len(inputs), kernel, kernel)
        numbers = torch.arange(1.0, 1 + torch.Size(self.shape).numel()).view(self.shape)
        once = torch.einsum("ao,bi,oiyx->abyx", outputs, inputs, numbers.rot90(1, (2, 3))).flatten()
        index = once.abs().long() - 1
        self.register_buffer("index", torch.stack([index, index[index]]), persistent=False)
        self.register_buffer("sign", torch.stack([once.sign(), once.sign() * once.sign()[index]]), persistent=False)
        # The optimiser preconditions along each axis, so small kernels are matrices and biases are vectors.
        wide = len(inputs) * kernel**2
        held = self.shape[:1] if wide == 1 else (len(outputs), wide) if wide < 200 else (*self.shape[:2], kernel**2)
        self.free = nn.Parameter(torch.zeros(held))

    def forward(self) -> Tensor:
        weight = self.free.flatten()
        for index, sign in zip(self.get_buffer("index"), self.get_buffer("sign"), strict=True):
            weight = torch.addcmul(weight, weight.index_select(0, index), sign)  # a quarter turn, then a half
        return weight.view(self.shape) / 4


def _turn(orbits: list[int]) -> Tensor:
    """The permutation that moves each channel one place round its orbit."""
    return torch.block_diag(*(torch.eye(length).roll(1, 1) for length in orbits))


def _key(name: str) -> str:
    return name.replace(".", "_")
