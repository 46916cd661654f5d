"""The settings of training by backprop, and the networks that are trained so."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from maze_gaze_env import Field
from maze_gaze_env.support.validation import between
from maze_gaze_train.training.recipe import Amount, Count, Recipe, Share

if TYPE_CHECKING:
    from maze_gaze_agents.networks import GazeNetwork


@dataclass(frozen=True)
class Backprop(Recipe):
    """Train a gaze network by backprop through the fovea."""

    TRAINER: ClassVar[str] = "maze_gaze_train.training.backprop.trainer:BackpropTrainer"
    INCIDENTAL: ClassVar[tuple[str, ...]] = (*Recipe.INCIDENTAL, "compile", "device")

    network: Literal["paper", "tracer"] = "paper"
    objective: Literal["exit", "sim", "hybrid"] = "sim"
    iterations: Annotated[int, between(1)] = 11_000
    """The budget, in updates. Give this or --minutes."""
    batch: Count = 16
    steps: Annotated[int, between(1, 1000)] | None = None
    """The longest unroll. By default an episode: 11, and more in mazes of over 20 cells a side."""
    optimizer: Literal["soap", "adam"] = "soap"
    decay: bool = True
    """Warm the learning rate up, hold it, then lower it linearly to zero."""
    clip: Amount | None = 1.0
    """The greatest gradient norm."""
    squared_share: Share = 0.05
    """The last share of the run, in which the loss is the paper's squared error. Before, it is distance."""
    curriculum: bool = True
    """Lengthen episodes with mastery: from the entrance on, or under EXIT from the exit back."""
    first_size: Annotated[int, between(8, 128)] | None = None
    """For tracer: smaller mazes for unrolls of up to 4 steps. Shown no exits then, it can learn never to stop."""
    lost: Amount | None = 5.0
    """Steps after the guessed ball was this many pixels off count less, until the squared finish."""
    late_exit: Amount = 0.0
    """Step t of T counts (t / T) to this power in the distance to the exit, until the squared finish."""
    gaze_gradient: Share = 0.3
    """Scales the gradient that later steps send back through the gaze, until the squared finish."""
    symmetric: bool = True
    """Tie the paper network's weights so that turning the maze turns the outputs."""
    first_noise: Amount | None = 0.04
    """Noise starts at this standard deviation, and reaches the fovea's own half way through."""
    init: str | None = None
    """A run folder or bundled agent whose weights to start from, with the curriculum done."""
    device: str = "cpu"
    """cpu, or cuda. With cuda, also raise --batch."""
    bfloat16: bool = True
    """Run the paper network's convolutions in bfloat16, if the processor has it."""
    compile: bool = True
    """Use torch.compile, if there is a C++ compiler."""

    @property
    def longest_unroll(self) -> int:
        if self.steps is None:
            return Field(self.size).saccades
        return self.steps

    def network_class(self) -> type["GazeNetwork"]:
        from maze_gaze_agents.networks import network_class  # it imports torch

        return network_class(self.network)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"steps": self.longest_unroll}

    def idle(self, settings: Collection[str]) -> dict[str, str]:
        reasons = {setting: self._why_idle(setting) for setting in settings}
        return super().idle(settings) | {setting: reason for setting, reason in reasons.items() if reason}

    def _why_idle(self, setting: str) -> str | None:
        match setting:
            case "lost" | "late_exit" | "gaze_gradient" if self.squared_share == 1:
                return "the loss is squared error throughout"
            case "lost" if self.objective == "exit":
                return "EXIT guesses no ball"
            case "late_exit" if self.objective == "sim":
                return "SIM's loss ignores the exit"
            case "symmetric" if not self.network_class().can_be_tied:
                return f"{self.network}'s weights cannot be tied"
            case "bfloat16" if not self.network_class().suits_bfloat16:
                return f"{self.network} needs float32"
            case "first_size" if self.init is not None or not self.curriculum:
                return "there is no curriculum"
            case "first_size" if self.first_size is not None and self.first_size >= self.size:
                return "it is no smaller than size"
            case "first_size" if self.first_size is not None and not self.network_class().fits_any_size:
                return f"the {self.network} network fits one size"
            case "first_noise" if self.first_noise is not None and 2 * self.first_noise > self.make_fovea().noise:
                return "it is over half of the fovea's own noise"
        return None

    def as_published(self) -> Self:
        if self.name not in ("exit", "sim", "hybrid"):
            return super().as_published()
        return replace(
            self,
            iterations=500_000,
            batch=16,
            steps=8,
            optimizer="adam",
            learning_rate=0.001,
            decay=False,
            clip=None,
            squared_share=1.0,
            curriculum=False,
            lost=None,
            late_exit=0.0,
            gaze_gradient=1.0,
            symmetric=False,
            first_noise=None,
            bfloat16=False,
        )

    def agents_read(self) -> dict[str, str]:
        return {} if self.init is None else {"init": self.init}

    def suits_size(self, size: int) -> bool:
        return size == self.size or self.network_class().fits_any_size


DEFAULTS = [
    Backprop("exit", objective="exit", gaze_gradient=0.4, late_exit=2.0),
    Backprop("sim", objective="sim"),
    Backprop("hybrid", objective="hybrid", late_exit=2.0),
    Backprop(
        "tracer",
        network="tracer",
        iterations=900,
        first_size=9,
        learning_rate=0.02,
        squared_share=0.0,
        gaze_gradient=1.0,
        first_noise=None,
        compile=False,
    ),
]
