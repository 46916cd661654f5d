"""The base class of a model that `fit` takes. docs/models.md shows how to write one."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from maze_gaze_agents.core.own_code import code_named
from maze_gaze_agents.models.fixation import Fixation
from maze_gaze_agents.models.mixture import Mixture
from maze_gaze_agents.observers.belief import Belief
from maze_gaze_env.support.arrays import Array, Observation
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import Validated, check_choice

MAX_PARAMETERS = 100
OURS = {"simulation": "maze_gaze_agents.people.simulation:Simulation"}


@dataclass(frozen=True)
class Parameter(Validated):
    """A number to fit. The search begins at `start`, and keeps between `low` and `high`."""

    start: float
    low: float
    high: float
    unit: str = ""
    meaning: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.low < self.start < self.high:
            raise UserError(
                f"a parameter must start strictly between its bounds: {self.start:g} is not between {self.low:g} "
                f"and {self.high:g}. The order is Parameter(start, low, high)"
            )

    def __get__(self, model: object, owner: type) -> Any:
        """A model's own value comes before this."""
        return self if model is None else self.start


class Model:
    """Declare each `Parameter` in the class, and write `priority`.

    For each fixation of n trials it is asked, in this order: `observe`, `duration_priority`, `priority` and
    `stop_chance`. The second and fourth are optional, and are fitted along with the rest if you write them.
    A new instance is made for each batch of trials, so it may keep what it likes on `self`.
    """

    uses_torch: ClassVar[bool] = False
    """If so, parameters and fixations are tensors, and the fit follows their gradient."""

    def __init__(self, **values: Array) -> None:
        for name in values:
            check_choice("parameter", name, self.parameters())
        vars(self).update(values)

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        """In the order of their declaration."""
        names = dict.fromkeys(name for base in reversed(cls.__mro__) for name in vars(base))
        return {name: getattr(cls, name) for name in names if isinstance(getattr(cls, name, None), Parameter)}

    @staticmethod
    def perceive(obs: Observation, belief: Belief) -> Mapping[str, np.ndarray]:
        """Arrays of your own, with a row for each episode, for `now.features`. It cannot use the parameters."""
        return {}

    def observe(self, now: Fixation) -> None:
        """A fixation begins."""

    def priority(self, now: Fixation) -> Array | Mixture:
        """(n, y, x) log-weights for the next fixation. A torch model may give a `Mixture`, which fits sooner."""
        raise NotImplementedError

    def maps(self, now: Fixation) -> Mapping[str, Array]:
        """More maps (n, y, x) for `maze-gaze watch` to show."""
        return {}


def model_class(name: str) -> type[Model]:
    """One of ours, or a user's as "my_module:MyModel"."""
    if ":" not in name and name not in OURS:
        raise UserError(f"unknown model {name!r}: give your own class as my_module:MyModel, or {' or '.join(OURS)}")
    found = code_named(OURS.get(name, name), "model")
    if not (isinstance(found, type) and issubclass(found, Model)):
        raise UserError(f"{name} must be a class, and a subclass of maze_gaze_agents.Model")
    if found.priority is Model.priority:
        raise UserError(f"{name} has no priority(self, now)")
    if not 1 <= len(found.parameters()) <= MAX_PARAMETERS:
        raise UserError(f"{name} must declare 1 to {MAX_PARAMETERS} parameters, as in width = Parameter(2, 0.5, 9)")
    if found.__init__ is not Model.__init__:
        raise UserError(f"{name} must have no __init__. Set up its state in observe(), when now.index is 0")
    if inspect.isfunction(inspect.getattr_static(found, "perceive")):
        raise UserError(f"{name}.perceive must be a @staticmethod, since it is run once for all parameters")
    return found
