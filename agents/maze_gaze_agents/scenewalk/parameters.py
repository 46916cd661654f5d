"""SceneWalk's switches and parameters. Widths are in degrees and rates in 1/s."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from maze_gaze_env.support.validation import check_choice, check_number


@dataclass(frozen=True)
class Switches:
    """The defaults give the original model."""

    inhibition: Literal["subtractive", "divisive"] = "subtractive"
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

    def __post_init__(self) -> None:
        check_choice("inhibition", self.inhibition, ["subtractive", "divisive"])
        check_choice("oculomotor", self.oculomotor, ["off", "add", "mult"])

    @property
    def fittable(self) -> list[str]:
        """The parameters that the likelihood has a gradient in. `shift_size` only picks a cell, so it has none."""
        extras = {
            "sigma_shift": self.post_shift,
            "omega_return": self.facilitation_of_return,
            **dict.fromkeys(["omega_first", "center_sd_x", "center_sd_y"], self.center_bias),
            "chi": self.oculomotor != "off",
            "oculomotor_strength": self.oculomotor == "add",  # under `mult` it is normalised away
            "shift_size": False,
        }
        return [field.name for field in fields(Parameters) if extras.get(field.name, True)]

    @property
    def in_use(self) -> list[str]:
        """The parameters that the likelihood depends on."""
        return [*self.fittable, "shift_size"] if self.post_shift else self.fittable


EXTENDED = Switches("subtractive", True, True, True, True, True, "add")


@dataclass(frozen=True)
class Parameters:
    """The first eight are the original model's. They default to the values in the reference's walkthrough."""

    omega_attention: float = 10.0
    omega_inhibition: float = 1.97
    sigma_attention: float = 5.9
    sigma_inhibition: float = 4.5
    gamma: float = 1.0
    lambda_: float = 0.8115
    inhibition_strength: float = 0.3637
    zeta: float = 0.0722
    sigma_shift: float = 2.0
    shift_size: float = 0.5
    omega_first: float = 1.5
    center_sd_x: float = 4.0
    center_sd_y: float = 3.0
    omega_return: float = 1.0
    chi: float = 0.06
    oculomotor_strength: float = 0.25

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            check_number(name.rstrip("_"), value, *_VALID.get(name, (0, 1e31)))

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Parameters":
        """Takes `lambda` for `lambda_`."""
        names = {field.name.rstrip("_"): field.name for field in fields(cls)}
        for name in values:
            check_choice("parameter", name.rstrip("_"), names)
        return cls(**{names[name.rstrip("_")]: value for name, value in values.items()})

    def to_json(self) -> dict[str, float]:
        return {name.rstrip("_"): value for name, value in asdict(self).items()}


_WIDTHS = ("sigma_attention", "sigma_inhibition", "sigma_shift", "center_sd_x", "center_sd_y")
_VALID = {
    **dict.fromkeys(_WIDTHS, (1e-6, 1e6)),
    **dict.fromkeys(["gamma", "lambda_"], (0.0, 100.0)),
    "zeta": (0.0, 1.0),
    "chi": (1e-6, 10.0),
    "shift_size": (0.0, 1000.0),
}

# Where a fit searches, unless told otherwise.
BOUNDS = {
    **dict.fromkeys(["omega_attention", "omega_inhibition", "omega_first", "omega_return"], (0.01, 1000.0)),
    **dict.fromkeys(_WIDTHS, (0.1, 100.0)),
    **dict.fromkeys(["gamma", "lambda_"], (0.05, 100.0)),
    "inhibition_strength": (1e-3, 1000.0),
    "zeta": (1e-4, 1.0),
    "chi": (1e-3, 3.0),
    "oculomotor_strength": (1e-3, 100.0),
}
