"""The fovea of Li et al. (2022), written once for numbers, NumPy arrays and torch tensors."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Annotated, Any, ClassVar

import numpy as np

from maze_gaze_env.support.arrays import Array
from maze_gaze_env.support.validation import Validated, between, check_choice

# The distance has no gradient where the gaze sits exactly on a pixel, as it does when an episode starts.
_GUARD = np.float32(1e-12)
_HALF = np.float32(0.5)  # Python floats would make the compiled environment work in double precision
_LEAST_VARIANCE = np.float32(0.01**2)  # keeps the evidence finite where the fovea is free of noise


def log_acuity(dx: Array, dy: Array, tau: Array, half: Array = _HALF) -> Array:
    """log m = −d / τ, at an offset (dx, dy) from the gaze."""
    squared_distance = dx * dx + (dy * dy + _GUARD)
    distance = squared_distance**half
    return distance / -tau


def see(image: Array, m: Array, epsilon: Array, clear_center: bool) -> Array:
    """The seen image, given acuity m and noise ε."""
    if clear_center:
        noise = epsilon - epsilon * m
    else:
        noise = epsilon
    return image * m + noise


def evidence_of(seen: Array, m: Array, sd: Array, clear_center: bool) -> Array:
    """The log-likelihood ratio of open to wall."""
    if clear_center:
        own_sd = sd - sd * m
    else:
        own_sd = sd
    return m * (seen - m * _HALF) / (own_sd * own_sd + _LEAST_VARIANCE)


@dataclass(frozen=True)
class Fovea(Validated):
    """Acuity that falls with distance from the gaze, and noise that drowns what is left."""

    STRICT: ClassVar[bool] = False

    tau: Annotated[float, between(0.01)] | None = 8.0
    """Pixels over which acuity falls by a factor of e. None is full acuity everywhere."""
    noise: Annotated[float, between(0, 1000)] = math.sqrt(0.05)
    """Standard deviation of the noise."""
    clear_center: bool = False
    """Whether the noise fades out towards the gaze."""

    @property
    def reach(self) -> float:
        """τ as a number: infinite where acuity does not fall."""
        if self.tau is None:
            return math.inf
        return self.tau

    def log_mask(self, gaze: Array, xs: Array, ys: Array) -> Array:
        """log m (n, 1, height, width) on pixel columns `xs` and rows `ys`, for gazes (n, 2)."""
        dx = xs - gaze[:, :1]
        dy = ys - gaze[:, 1:]
        # torch.compile takes a power for a square root only if it is a Python float.
        return log_acuity(dx[:, None, None, :], dy[:, None, :, None], self.reach, half=0.5)

    def evidence(self, seen: Array, m: Array) -> Array:
        """Each pixel's log-likelihood ratio of open to wall. It adds up over glimpses."""
        return evidence_of(seen, m, self.noise, self.clear_center)

    def to_json(self) -> str | dict[str, Any]:
        """A preset's name, or else the fields. `as_fovea` reads both."""
        for name, preset in FOVEAS.items():
            if preset == self:
                return name
        return asdict(self)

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
        known = [field.name for field in fields(Fovea)]
        for key in fovea:
            check_choice("setting of the fovea", key, known)
        return Fovea(**fovea)
    if fovea is None:
        return FOVEAS["none"]
    check_choice("fovea", fovea, FOVEAS)
    return FOVEAS[fovea]
