"""The fovea of Li et al. (2022), written once for numbers, NumPy arrays and torch tensors."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from maze_gaze_env.support.arrays import Array
from maze_gaze_env.support.validation import check_choice, check_number

# The distance has no gradient where the gaze sits exactly on a pixel, as it does when an episode starts.
_GUARD = np.float32(1e-12)
_ROOT = np.float32(0.5)  # Python floats would make the compiled environment work in double precision


def log_acuity(dx: Array, dy: Array, tau: Array) -> Array:
    """log m = −d / τ, at an offset (dx, dy) from the gaze."""
    return (dx * dx + (dy * dy + _GUARD)) ** _ROOT / -tau


def see(image: Array, m: Array, epsilon: Array, clear_center: bool) -> Array:
    """The seen image, given acuity m and noise ε."""
    return image * m + (epsilon - epsilon * m if clear_center else epsilon)


@dataclass(frozen=True)
class Fovea:
    """Acuity that falls with distance from the gaze, and noise that drowns what is left."""

    tau: float | None = 8.0
    """Pixels over which acuity falls by a factor of e. None is full acuity everywhere."""
    noise: float = math.sqrt(0.05)
    """Standard deviation of the noise."""
    clear_center: bool = False
    """Whether the noise fades out towards the gaze."""

    def __post_init__(self) -> None:
        if self.tau is not None:
            check_number("the fovea's tau", self.tau, 0.01)
            object.__setattr__(self, "tau", float(self.tau))  # a NumPy scalar would widen float32 images
        check_number("the fovea's noise", self.noise, 0, 1000)
        object.__setattr__(self, "noise", float(self.noise))

    def log_mask(self, gaze: Array, xs: Array, ys: Array) -> Array:
        """log m (n, 1, height, width) on pixel columns `xs` and rows `ys`, for gazes (n, 2)."""
        dx, dy = xs - gaze[:, :1], ys - gaze[:, 1:]
        return log_acuity(dx[:, None, None, :], dy[:, None, :, None], self.tau or math.inf)

    def to_json(self) -> str | dict[str, Any]:
        """A preset's name, or else the fields. `as_fovea` reads both."""
        return next((name for name, preset in FOVEAS.items() if preset == self), asdict(self))

    def __str__(self) -> str:
        name = self.to_json()
        return name if isinstance(name, str) else repr(self)


FOVEAS = {
    "paper": Fovea(),  # as the paper's text says
    "released": Fovea(tau=5, noise=0.05, clear_center=True),  # what the authors' weights were trained on
    "none": Fovea(tau=None, noise=0),
}

FoveaLike = Fovea | str | Mapping[str, Any] | None


def as_fovea(fovea: FoveaLike) -> Fovea:
    """A `Fovea` from a preset's name, a mapping of its fields, or None for no fovea."""
    if isinstance(fovea, Fovea):
        return fovea
    if isinstance(fovea, Mapping):
        return Fovea(**fovea)
    name = "none" if fovea is None else fovea
    check_choice("fovea", name, FOVEAS)
    return FOVEAS[name]
