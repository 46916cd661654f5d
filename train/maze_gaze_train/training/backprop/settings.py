"""The settings of training by backprop, and the networks that are trained so."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from tyro.conf import Suppress

from maze_gaze_agents.core.own_code import code_named, name_of, names_code
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import between, check_choice, checked
from maze_gaze_env.task.rewards import BETA, OBJECTIVES, Objective
from maze_gaze_train.support.toml_settings import as_keywords
from maze_gaze_train.training.backprop.arguments import OUR_NETWORKS, Arguments, as_pairs, checked_values, own_arguments
from maze_gaze_train.training.recipe import BALL_SETTINGS, Amount, Count, Recipe, Share

if TYPE_CHECKING:
    from maze_gaze_agents.networks import GazeNetwork

_BESIDE_SETTINGS = ("agent", "recipe", "config", "out", "help")  # a sweep's keys, and the command's own flags


@dataclass(frozen=True)
class Backprop(Recipe):
    """Train a gaze network by backprop through the fovea."""

    TRAINER: ClassVar[str] = "maze_gaze_train.training.backprop.trainer:BackpropTrainer"
    INCIDENTAL: ClassVar[tuple[str, ...]] = (*Recipe.INCIDENTAL, "compile", "device")
    NAMING: ClassVar[tuple[str, ...]] = (*Recipe.NAMING, "network", "arguments", "objective")

    network: str = "paper"
    """paper, tracer, or your own GazeNetwork as my_module:MyNetwork. Its arguments are then settings too."""
    arguments: Suppress[Arguments] = ()
    objective: str = "sim"
    """exit, sim, hybrid, or your own function of the unroll as my_module:my_loss."""
    beta: Amount = BETA
    """Under hybrid, how many times the ball's squared error counts for the exit's."""
    saccade_cost: Amount = 0.0
    """Added to the loss for each pixel of the mean saccade's length."""
    iterations: Annotated[int, between(1)] = 11_000
    """The budget, in updates. Give this or --minutes."""
    batch: Count = 16
    steps: Annotated[int, between(1, 1000)] | None = None
    """The longest unroll. By default an episode."""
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
    """Any of torch's, such as cuda or mps. On a GPU, also raise --batch."""
    bfloat16: bool = True
    """Run the paper network's convolutions in bfloat16, if the processor has it."""
    compile: bool = True
    """Use torch.compile, if there is a C++ compiler."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_name("network", self.network, OUR_NETWORKS, "my_module:MyNetwork")
        _check_name("objective", self.objective, OBJECTIVES, "my_module:my_loss")

    @property
    def longest_unroll(self) -> int:
        if self.steps is None:
            return self.saccades
        return self.steps

    @property
    def has_own_objective(self) -> bool:
        return self.objective not in OBJECTIVES

    @property
    def weights(self) -> Objective:
        """Of one of the paper's objectives."""
        if self.objective == "hybrid":
            return OBJECTIVES["hybrid"]._replace(ball=self.beta)
        return OBJECTIVES[self.objective]

    def network_class(self) -> type[GazeNetwork]:
        from maze_gaze_agents.networks.making import network_class  # it imports torch

        return network_class(self.network)

    def updated(self, settings: Mapping[str, Any]) -> Self:
        """The network and the objective may be a class and a function. The network's arguments stand among the rest."""
        changes = as_keywords(settings)
        for name in changes.keys() & {"network", "objective"}:
            if callable(changes[name]):
                changes[name] = name_of(changes[name])
        network = changes.get("network", self.network)

        taken = self.arguments_taken(changes)
        values = {name: argument.default for name, argument in taken.items()}
        if network == self.network:
            values |= dict(self.arguments)
        values |= checked("arguments", changes.pop("arguments", {}), dict[str, Any])  # as a run's card has them
        values |= {name: changes.pop(name) for name in taken if name in changes}
        for name in changes:
            check_choice(f"setting for {self.name}", name, [*self.setting_names(), *taken])

        recipe = super().updated(changes | {"arguments": checked_values(network, values)})
        if recipe.has_own_objective:
            objective = code_named(recipe.objective, "objective")
            if not callable(objective) or isinstance(objective, type):
                raise UserError(f"the objective {recipe.objective} must be a function, or an object that can be called")
        return recipe

    def restored(self, saved: Mapping[str, Any]) -> Self:
        arguments = saved.get("arguments", self.arguments)
        return super().restored({**saved, "arguments": as_pairs(dict(arguments))})

    @classmethod
    def setting_names(cls) -> list[str]:
        return [field.name for field in fields(cls) if field.name not in ("name", "arguments")]

    def arguments_taken(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        network = settings.get("network", self.network)
        _check_name("network", network, OUR_NETWORKS, "my_module:MyNetwork")
        return own_arguments(network, taken=[*vars(self), *_BESIDE_SETTINGS])

    def code_read(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in ("network", "objective") if names_code(getattr(self, name))}

    def to_json(self) -> dict[str, Any]:
        settings = super().to_json()
        return settings | {"steps": self.longest_unroll, "arguments": dict(settings["arguments"])}

    def unused_task(self) -> dict[str, str]:
        if self.objective == "exit":
            return dict.fromkeys(BALL_SETTINGS, "EXIT guesses no ball")
        return {}

    def idle(self, settings: Collection[str]) -> dict[str, str]:
        reasons = {setting: self._why_idle(setting) for setting in settings}
        return super().idle(settings) | {setting: reason for setting, reason in reasons.items() if reason}

    def _why_idle(self, setting: str) -> str | None:
        match setting:
            case "lost" | "late_exit" | "squared_share" if self.has_own_objective:
                return "the objective is your own"
            case "beta" if self.objective != "hybrid":
                return "only HYBRID weighs two errors"
            case "lost" | "late_exit" | "gaze_gradient" if self.squared_share == 1 and not self.has_own_objective:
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
            case "first_size" if self.mazes is not None:
                return "the mazes are given"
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


def _check_name(setting: str, name: object, ours: Collection[str], example: str) -> None:
    if not names_code(name) and name not in list(ours):
        raise UserError(f"unknown {setting} {name!r}: choose from {', '.join(ours)}, or give your own as {example}")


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
