"""SceneWalk's switches and parameters. Widths are in degrees and rates in 1/s."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Annotated, Literal

from maze_gaze_env.support.validation import Validated, between, check_choice

Inhibition = Literal["subtractive", "divisive"]
Rate = Annotated[float, between(0, 1e31)]
Strength = Annotated[float, between(0, 1e31)]
Width = Annotated[float, between(1e-6, 1e6)]
Exponent = Annotated[float, between(0, 100)]


@dataclass(frozen=True)
class Switches(Validated):
    """Which of the model's mechanisms are on. The defaults give the original model."""

    inhibition: Inhibition = "subtractive"
    """Whether inhibition is taken from attention, or divides it."""
    center_bias: bool = False
    """Attention starts on the centre of the scene."""
    pre_shift: bool = False
    """Attention moves to the next fixation before the eye does."""
    post_shift: bool = False
    """After a saccade, attention briefly overshoots."""
    shift_scales: bool = False
    """The overshoot is in proportion to the saccade."""
    facilitation_of_return: bool = False
    """Attention fades slowly where the eye has just been."""
    oculomotor: Literal["off", "add", "mult"] = "off"
    """A preference for horizontal and vertical saccades."""

    @property
    def in_use(self) -> list[str]:
        """The parameters that the likelihood depends on."""
        unused = set()
        if not self.post_shift:
            unused |= {"sigma_shift", "shift_size"}
        if not self.center_bias:
            unused |= {"omega_first", "center_sd_x", "center_sd_y"}
        if not self.facilitation_of_return:
            unused.add("omega_return")
        if self.oculomotor == "off":
            unused.add("chi")
        if self.oculomotor != "add":  # under `mult` the strength is normalised away
            unused.add("oculomotor_strength")
        return [field.name for field in fields(Parameters) if field.name not in unused]

    @property
    def fittable(self) -> list[str]:
        """The parameters that the likelihood has a gradient in. `shift_size` only picks a cell, so it has none."""
        return [name for name in self.in_use if name != "shift_size"]


EXTENDED = Switches(
    center_bias=True,
    pre_shift=True,
    post_shift=True,
    shift_scales=True,
    facilitation_of_return=True,
    oculomotor="add",
)


@dataclass(frozen=True)
class Parameters(Validated):
    """The first eight are the original model's. They default to the values in the reference's walkthrough."""

    omega_attention: Rate = 10.0
    omega_inhibition: Rate = 1.97
    sigma_attention: Width = 5.9
    sigma_inhibition: Width = 4.5
    gamma: Exponent = 1.0
    lambda_: Exponent = 0.8115
    inhibition_strength: Strength = 0.3637
    zeta: Annotated[float, between(0, 1)] = 0.0722
    sigma_shift: Width = 2.0
    shift_size: Annotated[float, between(0, 1000)] = 0.5
    omega_first: Rate = 1.5
    center_sd_x: Width = 4.0
    center_sd_y: Width = 3.0
    omega_return: Rate = 1.0
    chi: Annotated[float, between(1e-6, 10)] = 0.06
    oculomotor_strength: Strength = 0.25

    @classmethod
    def from_json(cls, values: Mapping[str, float]) -> Parameters:
        return cls().updated(values)

    def to_json(self) -> dict[str, float]:
        return {public_name(name): value for name, value in asdict(self).items()}

    def updated(self, values: Mapping[str, float]) -> Parameters:
        """A copy with `values`, which may have `lambda` for `lambda_`."""
        return replace(self, **{field_name(name): value for name, value in values.items()})


def public_name(name: str) -> str:
    """A parameter's name in files and flags, where `lambda` is no keyword."""
    return name.rstrip("_")


def field_name(name: str) -> str:
    """A parameter's name in Python, from either of its names."""
    by_public_name = {public_name(field.name): field.name for field in fields(Parameters)}
    check_choice("parameter", public_name(name), by_public_name)
    return by_public_name[public_name(name)]
