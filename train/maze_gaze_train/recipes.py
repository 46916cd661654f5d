"""The settings of each kind of training. Every field is a flag of `maze-gaze train` and a TOML key."""

from dataclasses import asdict, dataclass, replace
from pkgutil import resolve_name
from typing import Any, ClassVar, Literal, Self

from tyro.conf import Suppress

from maze_gaze_agents.registry import Bundled
from maze_gaze_env.checks import check_choice, check_integer, check_number
from maze_gaze_env.field import Field
from maze_gaze_env.fovea import Fovea, as_fovea
from maze_gaze_train.toml_settings import updated


@dataclass(frozen=True)
class Recipe:
    """What all trainers take."""

    TRAINER: ClassVar[str]
    INCIDENTAL: ClassVar[tuple[str, ...]] = ("threads", "checkpoint_seconds", "probe", "compile", "device")  # may change on resuming

    name: Suppress[str]
    fovea: Literal["paper", "released", "none"] = "paper"
    """The fovea's preset."""
    tau: float | None = None
    """Replaces the preset's τ, in pixels."""
    noise: float | None = None
    """Replaces the preset's noise, a standard deviation."""
    size: int = 20
    """Cells along a maze's side."""
    seed: int = 0
    iterations: int = 1000
    """The budget, in updates. Give this or --minutes."""
    minutes: float | None = None
    """The budget in minutes, in place of --iterations. The schedule is fitted to it."""
    learning_rate: float = 0.003
    threads: int | None = None
    """Processor threads. By default, all."""
    checkpoint_seconds: float = 30
    probe: int = 64
    """Mazes on which the curves' scores are taken, ten times in a run. 0 for none."""

    def __post_init__(self) -> None:
        check_integer("seed", self.seed, 0, 2**32 - 1)
        check_integer("iterations", self.iterations, 1)
        check_integer("size", self.size, 8, 128)
        check_integer("probe", self.probe, 0, 100_000)
        check_number("learning_rate", self.learning_rate, 0)
        check_number("checkpoint_seconds", self.checkpoint_seconds, 0)
        if self.minutes is not None:
            check_number("minutes", self.minutes, 0.001)
        if self.threads is not None:
            check_integer("threads", self.threads, 1, 4096)
        self.eye  # noqa: B018  (checks tau and noise)

    @property
    def eye(self) -> Fovea:
        changes: dict[str, Any] = {k: v for k in ("tau", "noise") if (v := getattr(self, k)) is not None}
        return replace(as_fovea(self.fovea), **changes)

    def idle_settings(self) -> dict[str, str]:
        """The settings that the others leave with no effect, and why."""
        if self.minutes is None:
            return {}
        return {"iterations": "minutes is the budget"}

    def trainer(self) -> Any:
        return resolve_name(f"maze_gaze_train.{self.TRAINER}")(self)

    def to_json(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}

    def updated(self, settings: dict[str, Any]) -> Self:
        return updated(self, settings, f"setting for {self.name}")


@dataclass(frozen=True)
class Backprop(Recipe):
    """Train a gaze network by backprop through the fovea."""

    TRAINER: ClassVar[str] = "backprop.trainer:BackpropTrainer"

    network: Literal["paper", "tracer"] = "paper"
    objective: Literal["exit", "sim", "hybrid"] = "sim"
    iterations: int = 11_000
    batch: int = 16
    steps: int | None = None
    """The longest unroll. By default an episode: 11, and more in mazes of over 20 cells a side."""
    optimizer: Literal["soap", "adam"] = "soap"
    decay: bool = True
    """Warm the learning rate up, hold it, then lower it linearly to zero."""
    clip: float | None = 1.0
    """The greatest gradient norm."""
    squared_share: float = 0.05
    """The last share of the run, in which the loss is the paper's squared error. Before, it is distance."""
    curriculum: bool = True
    """Lengthen episodes with mastery: from the entrance on, or under EXIT from the exit back."""
    first_size: int | None = None
    """For tracer: smaller mazes for unrolls of up to 4 steps. Shown no exits then, it can learn never to stop."""
    lost: float | None = 5.0
    """Steps after the guessed ball was this many pixels off count less, until the squared finish."""
    late_exit: float = 0.0
    """Step t of T counts (t / T) to this power in the distance to the exit, until the squared finish."""
    gaze_gradient: float = 0.3
    """Scales the gradient that later steps send back through the gaze, until the squared finish."""
    symmetric: bool = True
    """Tie the paper network's weights so that turning the maze turns the outputs."""
    first_noise: float | None = 0.04
    """Noise starts at this standard deviation, and reaches the fovea's own half way through."""
    init: str | None = None
    """A run folder or bundled agent whose weights to start from, with the curriculum done."""
    device: str = "cpu"
    """cpu, or cuda. With cuda, also raise --batch."""
    bfloat16: bool = True
    """Run the paper network's convolutions in bfloat16, if the processor has it."""
    compile: bool = True
    """Use torch.compile, if there is a C++ compiler."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("batch", self.batch, 1, 65_536)
        check_integer("steps", self.longest_unroll, 1, 1000)
        if self.first_size is not None and self.network != "tracer":
            raise ValueError("first_size is for tracer: the paper's network fits one size")
        check_number("squared_share", self.squared_share, 0, 1)
        check_number("gaze_gradient", self.gaze_gradient, 0, 1)
        for name in ("clip", "lost", "first_noise"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 0)

    @property
    def longest_unroll(self) -> int:
        if self.steps is None:
            return Field(self.size).saccades
        return self.steps

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"steps": self.longest_unroll}

    def idle_settings(self) -> dict[str, str]:
        idle = super().idle_settings()
        if self.network == "tracer":
            idle["symmetric"] = idle["bfloat16"] = "it is for the paper's network"
        if self.objective == "exit":
            idle["lost"] = "EXIT guesses no ball"
        if self.objective == "sim":
            idle["late_exit"] = "SIM's loss ignores the exit"
        if self.squared_share == 1:
            idle["lost"] = idle["late_exit"] = idle["gaze_gradient"] = "the loss is squared error throughout"
        if self.init or not self.curriculum:
            idle["first_size"] = "there is no curriculum"
        elif self.first_size and self.first_size >= self.size:
            idle["first_size"] = "it is no smaller than size"
        if self.first_noise is not None and self.eye.noise < 2 * self.first_noise:
            idle["first_noise"] = "it is over half of the fovea's own noise"
        return idle


@dataclass(frozen=True)
class Reinforcement(Recipe):
    """Train a Stable-Baselines3 baseline. An iteration is one episode in each environment."""

    TRAINER: ClassVar[str] = "rl.trainer:ReinforcementTrainer"

    learning_rate: float = 0.001
    envs: int = 256
    batch: int = 256
    epochs: int = 2
    """How often each step is learnt from, on average."""
    gamma: float = 0.3
    entropy: float = 0.02
    """The weight of the entropy bonus."""
    miss_penalty: float = 0.5
    """Paid for missing the path ahead by one cell; it grows as the root. Five cells of progress earn 1."""
    width: int = 256
    """Units in a hidden layer."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("envs", "batch", "epochs", "width"):
            check_integer(name, getattr(self, name), 2 if name in ("batch", "width") else 1, 65_536)
        check_number("gamma", self.gamma, 0, 1)
        steps = self.envs * Field(self.size).saccades
        if self.name != "sac" and self.batch > max(steps, Reinforcement.batch):
            raise ValueError(f"batch is {self.batch:,}, and an iteration has only {steps:,} steps: raise envs")


@dataclass(frozen=True)
class Fit(Recipe):
    """Fit an agent to people's fixations outside the test mazes."""

    humans: str = "li2022"
    """li2022, a scanpath file, or a folder of them."""
    leave_out: tuple[str, ...] = ()
    """Subjects not to fit to."""
    batch: int = 32
    """Trials in an update."""
    probe: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("batch", self.batch, 1, 65_536)


@dataclass(frozen=True)
class SceneWalkFit(Fit):
    """Fit the SceneWalk agent to people's fixations outside the test mazes."""

    TRAINER: ClassVar[str] = "fitting.scenewalk:SceneWalkTrainer"

    iterations: int = 200
    learning_rate: float = 0.05
    batch: int = 16
    inhibition: Literal["subtractive", "divisive"] = "subtractive"
    fit_lambda: bool = False
    """Fitting λ predicts single fixations a little better, but its flatter map makes whole scanpaths stray."""
    trials: int = 400
    """The most trials to use, chosen at random. The model has eight parameters."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("trials", self.trials, 1)


@dataclass(frozen=True)
class HumanlikeFit(Fit):
    """Fit a generative model of people's scanpaths outside the test mazes."""

    TRAINER: ClassVar[str] = "fitting.humanlike:HumanlikeTrainer"

    iterations: int = 3000
    backbone: str | None = Bundled("tracer")
    """The frozen network that sees the maze: a bundled name, a run folder, "untrained", or None for blind."""
    width: int = 64
    weight_decay: float = 0.05
    validation: float = 0.1
    """The share of the mazes that choose when to stop, and are not otherwise learnt from."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("width", self.width, 4, 4096)
        check_number("validation", self.validation, 0, 0.9)


AS_PUBLISHED: dict[str, Any] = {
    "iterations": 500_000,
    "batch": 16,
    "steps": 8,
    "optimizer": "adam",
    "learning_rate": 0.001,
    "decay": False,
    "clip": None,
    "squared_share": 1.0,
    "curriculum": False,
    "lost": None,
    "late_exit": 0.0,
    "gaze_gradient": 1.0,
    "symmetric": False,
    "first_noise": None,
    "bfloat16": False,
}

RECIPES: dict[str, Recipe] = {
    recipe.name: recipe
    for recipe in [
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
        Reinforcement("ppo", iterations=300),
        Reinforcement("recurrent-ppo", iterations=160),
        Reinforcement(
            "sac", iterations=450, envs=64, epochs=4, entropy=0.03, width=128, learning_rate=0.002, miss_penalty=0.3
        ),
        SceneWalkFit("scenewalk"),
        HumanlikeFit("humanlike"),
        HumanlikeFit("maze-blind", backbone=None),
    ]
}


def recipe_for(name: str, /, recipe: str = "fast", **settings: Any) -> Recipe:
    """The default settings for training `name`, or with `recipe="paper"` the published ones."""
    default = preset(name, recipe)
    asked = default.updated(settings)
    for key, reason in asked.idle_settings().items():
        if key in settings and asks_for_something(key, asked, default):
            raise ValueError(f"{key} would have no effect on {name}, since {reason}: leave it out")
    return asked


def preset(name: str, recipe: str = "fast") -> Recipe:
    check_choice("agent to train", name, RECIPES)
    check_choice("recipe", recipe, ["fast", "paper"])
    if recipe == "fast":
        return RECIPES[name]
    if name not in ("exit", "sim", "hybrid"):
        raise ValueError(f"the paper's recipe is for exit, sim and hybrid, not {name}")
    return RECIPES[name].updated(AS_PUBLISHED)


def asks_for_something(key: str, asked: Recipe, default: Recipe) -> bool:
    """Turning an idle setting off, or repeating its default, misleads nobody. A budget that is not kept does."""
    return key == "iterations" or getattr(asked, key) not in (None, getattr(default, key))
