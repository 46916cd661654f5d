"""The search for the likeliest parameters, and their errors.

It runs on the log-odds of each parameter's place between its bounds. Each begins by rescaling those so that one unit
is about one standard error, which makes the steps well sized and gives a plain rule for stopping.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit, logit

from maze_gaze_agents.differentiable.batches import in_torch_threads, threads_kept_for_batches
from maze_gaze_agents.models.model import Model
from maze_gaze_env.support.errors import UserError
from maze_gaze_train.modelling.likelihood import Terms, terms
from maze_gaze_train.modelling.trials import Batch, Perceived

_CLOSE_ENOUGH = 0.2  # standard errors
_STILL_CLIMBING = 2.0  # likewise. A likelihood with kinks may never come as close
_MOST_STEPS = 200
_GRADIENT_STEP = 1e-3  # in log-odds, for a model without gradients
_CURVATURE_STEP = 0.1  # wide, so that a kink does not pass for a peak
_LEAST_CURVATURE = 0.1
_SPREAD_OF_SUBJECTS = 1.0  # in log-odds: a weak prior, which matters for a subject with few trials


class Optimum(NamedTuple):
    z: np.ndarray  # log-odds
    curvature: np.ndarray  # of the cost for one trial, near there
    has_converged: bool = True


@dataclass(frozen=True)
class Search:
    model: type[Model]
    perceived: Perceived
    on_pass: Callable[[], None]

    @property
    def start(self) -> np.ndarray:
        low, high = self._bounds
        return logit((np.array([each.start for each in self.model.parameters().values()]) - low) / (high - low))

    def values(self, z: np.ndarray) -> dict[str, float]:
        low, high = self._bounds
        return dict(zip(self.model.parameters(), (low + (high - low) * expit(z)).tolist(), strict=True))

    def slopes(self, z: np.ndarray) -> np.ndarray:
        """Of each value, against its log-odds."""
        low, high = self._bounds
        return (high - low) * expit(z) * expit(-z)

    def best(self, trials: np.ndarray, near: Optimum, pooled: np.ndarray | None = None) -> Optimum:
        """With `pooled`, the trials are one subject's, and the prior is round those log-odds."""
        batches = self.perceived.batches(trials)
        curvature = len(trials) * near.curvature + np.eye(len(near.z)) * _LEAST_CURVATURE
        if pooled is not None:
            curvature += np.eye(len(near.z)) / _SPREAD_OF_SUBJECTS**2
        rescaling = np.linalg.cholesky(np.linalg.inv(curvature))

        def cost(step: np.ndarray) -> tuple[float, np.ndarray]:
            z = near.z + rescaling @ step
            log_likelihood, gradient = self.with_gradient(z, batches)
            if not (math.isfinite(log_likelihood) and np.isfinite(gradient).all()):
                return math.inf, np.full_like(z, _STILL_CLIMBING)
            log_prior, prior_gradient = _prior(z, pooled)
            return -log_likelihood - log_prior, -rescaling.T @ (gradient + prior_gradient)

        options = {"gtol": _CLOSE_ENOUGH, "maxiter": _MOST_STEPS, "ftol": 1e-8, "maxcor": 30, "maxls": 10}
        found = minimize(cost, np.zeros_like(near.z), jac=True, method="L-BFGS-B", options=options)
        has_converged = abs(found.jac).max() < _STILL_CLIMBING
        return Optimum(near.z + rescaling @ found.x, near.curvature, has_converged)

    def curvature(self, z: np.ndarray, trials: np.ndarray, roughly: bool = False) -> np.ndarray:
        """Of the negative log-likelihood, for one trial on average. Any that is negative is taken as positive.

        `roughly`, it takes differences to one side only, in half the time.
        """
        batches = self.perceived.batches(trials)

        def gradients(points: np.ndarray) -> np.ndarray:
            return np.array([self.with_gradient(point, batches)[1] for point in points])

        steps = _CURVATURE_STEP * np.eye(len(z))
        if roughly:
            differences = gradients(z[None]) - gradients(z + steps)
        else:
            differences = (gradients(z - steps) - gradients(z + steps)) / 2
        hessian = differences / _CURVATURE_STEP / len(trials)
        if not np.isfinite(hessian).all():
            raise UserError(f"the likelihood or its gradient is NaN or infinite near {self._in_words(z)}")
        sizes, directions = np.linalg.eigh((hessian + hessian.T) / 2)
        return (directions * abs(sizes)) @ directions.T

    def with_gradient(self, z: np.ndarray, batches: list[Batch]) -> tuple[float, np.ndarray]:
        """The log-likelihood."""
        of_batch = self._by_backprop if self.model.uses_torch else self._by_differences
        with threads_kept_for_batches():
            totals, gradients = zip(*in_torch_threads(lambda batch: of_batch(z, batch), batches), strict=True)
        self.on_pass()
        return sum(totals), np.sum(gradients, axis=0)

    def terms(self, z: np.ndarray, batch: Batch, check: bool = False) -> Terms:
        values: dict[str, Any] = self.values(z)
        if self.model.uses_torch:
            values = {name: torch.tensor(value) for name, value in values.items()}
        with torch.no_grad():
            return terms(self.model, values, batch, self.perceived, check)

    def _by_backprop(self, z: np.ndarray, batch: Batch) -> tuple[float, np.ndarray]:
        values = torch.tensor(list(self.values(z).values()), requires_grad=True)
        with torch.enable_grad():
            by_name = dict(zip(self.model.parameters(), values, strict=True))
            total = torch.stack(terms(self.model, by_name, batch, self.perceived)).sum()
            if not total.requires_grad:
                return total.item(), np.zeros_like(z)
            (gradient,) = torch.autograd.grad(total, values)
        return total.item(), gradient.numpy() * self.slopes(z)

    def _by_differences(self, z: np.ndarray, batch: Batch) -> tuple[float, np.ndarray]:
        steps = np.vstack([0 * z, _GRADIENT_STEP * np.eye(len(z))])
        here, *beside = (float(sum(self.terms(z + step, batch))) for step in steps)
        return here, (np.array(beside) - here) / _GRADIENT_STEP

    @property
    def _bounds(self) -> np.ndarray:
        return np.array([(each.low, each.high) for each in self.model.parameters().values()]).T

    def _in_words(self, z: np.ndarray) -> str:
        return ", ".join(f"{name} = {value:.3g}" for name, value in self.values(z).items())


def _prior(z: np.ndarray, pooled: np.ndarray | None) -> tuple[float, np.ndarray]:
    """Its log density and gradient. Unless it is round `pooled`, it is flat between the bounds."""
    if pooled is None:
        return -np.sum(np.logaddexp(0, z) + np.logaddexp(0, -z)), 1 - 2 * expit(z)
    strayed = (z - pooled) / _SPREAD_OF_SUBJECTS
    return -strayed @ strayed / 2, -strayed / _SPREAD_OF_SUBJECTS


def standard_errors(search: Search, z: np.ndarray, curvature: np.ndarray, by_subject: list[np.ndarray]) -> np.ndarray:
    """Of the values. `by_subject` has each one's trials, and `curvature` is for one trial.

    Subjects differ, so their fixations are not independent. The sandwich estimate allows for that, and the greater
    of it and the plain one is taken.
    """
    trials = sum(map(len, by_subject))
    plain = np.linalg.inv(trials * curvature + np.diag(2 * expit(z) * expit(-z)))
    variances = np.diag(plain)
    if len(by_subject) > 1:
        gradients = np.array([search.with_gradient(z, search.perceived.batches(own))[1] for own in by_subject])
        between_subjects = len(by_subject) * np.atleast_2d(np.cov(gradients.T))
        variances = np.maximum(variances, np.diag(plain @ between_subjects @ plain))
    return np.sqrt(variances) * search.slopes(z)
