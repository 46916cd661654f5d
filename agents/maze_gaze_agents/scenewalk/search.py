"""The search for the posterior's peak, by SciPy. It can stop after any pass over the data, and go on exactly.

SciPy's optimisers cannot be paused, but they are deterministic, and the passes are all of the cost. So a search keeps
its passes. To go on, it runs the optimisers from the start again, and answers from memory until they ask for a new one.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.optimize import minimize

from maze_gaze_agents.scenewalk.posterior import Point, Posterior

PointAt = Callable[[np.ndarray], Point]

MOST_PILOT_PASSES = 20
_DAMPING = 0.3  # added to the information, which is singular where the data leave a parameter free
_FIRST_RADIUS = 1.0  # of the trust region, in z
_LARGEST_RADIUS = 3.0
_NEAR = 3.0  # nats that are still to gain when the approach ends
_LEAST_TOLERANCE = 0.02  # nats: a small part of one standard error
_TOLERANCE_PER_SACCADE = 5e-5  # nats. Less would not show in any score, and a large corpus's ridge can go on and on
_MOST_STEPS = 1000  # the caller's budget of passes is the limit that counts


class _OutOfPasses(Exception):
    """Unwinds an optimiser that asks for more than the budget."""


class Search:
    def __init__(
        self,
        posterior: Posterior,
        start: np.ndarray,
        pilot: Posterior | None = None,
        on_pass: Callable[[Point], object] | None = None,
        near_enough: float = 0.0,
    ) -> None:
        """`pilot` is the same posterior on fewer scanpaths, where the first, rough steps cost less.

        With under `near_enough` nats still to gain after the approach, the search ends there.
        """
        self.posterior = posterior
        self.start = start
        self.pilot = pilot
        self.on_pass = on_pass
        self.near_enough = near_enough
        self.passes: list[Point] = []
        self.converged = False
        self._budget = 0

    def run(self, passes: int) -> None:
        """Go on to the peak, or for this many more passes."""
        self._budget = len(self.passes) + passes
        on_all = partial(self._point, self.posterior)
        with suppress(_OutOfPasses):
            z = self.start
            if self.pilot is not None:
                z = _approach(partial(self._point, self.pilot), z, most_steps=MOST_PILOT_PASSES - 1)
            z = _approach(on_all, z, _MOST_STEPS)
            if _still_to_gain(on_all(z)) < self.near_enough:
                self.converged = True
            else:
                self.converged = _refine(on_all, z)

    @property
    def best(self) -> Point:
        """So far. It is the pilot's until there has been a pass over all the data."""
        return max(self.passes, key=lambda point: (point.scanpaths, point.log_posterior))

    def _point(self, posterior: Posterior, z: np.ndarray) -> Point:
        for point in self.passes:
            if point.scanpaths == len(posterior.corpus.trials) and (point.z == z).all():
                return point
        if len(self.passes) >= self._budget:
            raise _OutOfPasses
        point = posterior.at(z)
        self.passes.append(point)
        if self.on_pass is not None:
            self.on_pass(point)
        return point


def _approach(point_at: PointAt, start: np.ndarray, most_steps: int) -> np.ndarray:
    """A trust region, with the information as its Hessian. It is safe far from the peak, but slow along a ridge."""

    def stop_when_near(z: np.ndarray) -> None:
        if _still_to_gain(point_at(z)) < _NEAR:
            raise StopIteration

    result = minimize(
        lambda z: -point_at(z).log_posterior,
        start,
        jac=lambda z: -point_at(z).gradient,
        hess=lambda z: _curvature(point_at(z)),
        method="trust-exact",
        callback=stop_when_near,
        options={"maxiter": most_steps, "initial_trust_radius": _FIRST_RADIUS, "max_trust_radius": _LARGEST_RADIUS},
    )
    return result.x


def _refine(point_at: PointAt, start: np.ndarray) -> bool:
    """BFGS, which learns where the information misjudges the curvature. Returns whether it converged.

    It moves in coordinates w that the information whitens, so its first step is Newton's. With no constraints SLSQP
    is BFGS, with a line search that usually takes one pass.
    """
    cholesky_factor = np.linalg.cholesky(_curvature(point_at(start)))
    unwhiten = np.linalg.inv(cholesky_factor).T

    def point_at_whitened(w: np.ndarray) -> Point:
        return point_at(start + unwhiten @ w)

    tolerance = max(_LEAST_TOLERANCE, _TOLERANCE_PER_SACCADE * point_at(start).saccades)
    result = minimize(
        lambda w: -point_at_whitened(w).log_posterior,
        np.zeros(len(start)),
        jac=lambda w: -unwhiten.T @ point_at_whitened(w).gradient,
        method="SLSQP",
        options={"maxiter": _MOST_STEPS, "ftol": tolerance},
    )
    return bool(result.success)


def _still_to_gain(point: Point) -> float:
    """Nats, by Newton's step."""
    return float(point.gradient @ np.linalg.solve(_curvature(point), point.gradient)) / 2


def _curvature(point: Point) -> np.ndarray:
    return point.information + _DAMPING * np.eye(len(point.z))
