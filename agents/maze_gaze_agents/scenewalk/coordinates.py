"""The space that a fit searches. Every point z of it is a set of parameters within their bounds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from maze_gaze_agents.scenewalk.parameters import Parameters, public_name
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_number, checked

Bounds = Mapping[str, tuple[float, float]]

_RATE = (0.01, 1000.0)
_WIDTH = (0.1, 100.0)
_EXPONENT = (0.05, 100.0)
BOUNDS = {
    "omega_attention": _RATE,
    "omega_inhibition": _RATE,
    "sigma_attention": _WIDTH,
    "sigma_inhibition": _WIDTH,
    "gamma": _EXPONENT,
    "lambda_": _EXPONENT,
    "inhibition_strength": (1e-3, 1000.0),
    "zeta": (1e-4, 1.0),
    "sigma_shift": _WIDTH,
    "omega_first": _RATE,
    "center_sd_x": _WIDTH,
    "center_sd_y": _WIDTH,
    "omega_return": _RATE,
    "chi": (1e-3, 3.0),
    "oculomotor_strength": (1e-3, 100.0),
}

_LEAST_BOUND = 1e-12  # the scale is logarithmic, so 0 is not on it
_LEAST_RATIO = 1.001  # of an upper bound to its lower
_MARGIN = 0.02  # of the range. A search starts this far inside it, since on a bound z has no gradient


class Coordinates:
    """log θ = log low + (log high − log low) · sigmoid(z), for each of the parameters `names`."""

    def __init__(self, names: Sequence[str], bounds: Bounds) -> None:
        self.names = list(names)
        limits = [_checked_bounds(name, bounds.get(name, BOUNDS[name])) for name in names]
        self._low, self._high = np.array(limits).T
        self._log_range = np.log(self._high) - np.log(self._low)

    def of(self, parameters: Parameters) -> np.ndarray:
        """The z from which to search."""
        values = np.clip([getattr(parameters, name) for name in self.names], self._low, self._high)
        share_of_range = np.log(values / self._low) / self._log_range
        return logit(share_of_range.clip(_MARGIN, 1 - _MARGIN))

    def values(self, z: np.ndarray) -> np.ndarray:
        """θ."""
        values = self._low * np.exp(self._log_range * expit(z))
        return values.clip(self._low, self._high)  # against rounding

    def slope(self, z: np.ndarray) -> np.ndarray:
        """d log θ / dz."""
        return self._log_range * expit(z) * expit(-z)

    def parameters(self, z: np.ndarray, others: Parameters) -> Parameters:
        """Those that are not searched are as in `others`."""
        return replace(others, **dict(zip(self.names, self.values(z).tolist(), strict=True)))


def _checked_bounds(name: str, bounds: tuple[float, float]) -> tuple[float, float]:
    shown = public_name(name)
    low, high = checked(f"the bounds of {shown}", np.asarray(bounds).tolist(), tuple[float, float])
    check_number(f"the lower bound of {shown}", low, _LEAST_BOUND)
    if high < _LEAST_RATIO * low:
        raise UserError(f"the upper bound of {shown} must be above its lower bound of {low:g}, not {high:g}")
    for bound in (low, high):
        try:
            Parameters(**{name: bound})
        except UserError as error:
            raise UserError(f"a bound is out of range: {error}") from None
    return low, high
