"""Fitting SceneWalk by gradient."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.scenewalk.corpus import Corpus
from maze_gaze_agents.scenewalk.model import SceneWalk
from maze_gaze_agents.scenewalk.parameters import BOUNDS
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice, check_number

_PILOT_TRIALS = 150  # a large corpus is first fitted on this many
_LONGEST_STEP = 1.0  # in the search's coordinates
_TOLERANCE = 0.1  # nats that are still to gain: a small part of one standard error


class Bounded:
    """Coordinates in which every real number is a parameter within its bounds, on a log scale."""

    def __init__(self, names: Sequence[str], bounds: Mapping[str, tuple[float, float]] | None = None) -> None:
        self.names, limits = list(names), [{**BOUNDS, **(bounds or {})}[name] for name in names]
        for name, (low, high) in zip(names, limits, strict=True):
            check_number(f"the lower bound of {name}", low, 1e-12, high * 0.999)
        self.low, self.high = torch.tensor(limits, dtype=torch.float64).log().T

    def log_values(self, z: Tensor) -> Tensor:
        return self.low + (self.high - self.low) * z.sigmoid()

    def slope(self, z: Tensor) -> Tensor:
        """Of each log-parameter in its coordinate."""
        return (self.high - self.low) * z.sigmoid() * (-z).sigmoid()

    def values(self, z: Tensor) -> dict[str, Tensor]:
        return dict(zip(self.names, self.log_values(z).exp().unbind(-1), strict=True))

    def coordinates(self, model: SceneWalk) -> Tensor:
        values = torch.tensor([getattr(model.parameters, name) for name in self.names], dtype=torch.float64)
        return ((values.log() - self.low) / (self.high - self.low)).logit(eps=0.02)

    def model(self, like: SceneWalk, z: Tensor) -> SceneWalk:
        return replace(like, parameters=replace(like.parameters, **{k: v.item() for k, v in self.values(z).items()}))


@dataclass(frozen=True)
class Fitted:
    model: SceneWalk
    standard_errors: dict[str, float | None]  # None where the data do not pin a parameter down
    log2_likelihood: float
    evaluations: int
    converged: bool


class _Point(NamedTuple):
    """The log posterior at `z`, in nats."""

    z: Tensor
    value: float
    gradient: Tensor
    information: Tensor
    log2_likelihood: float


def fit(
    start: SceneWalk,
    corpus: Corpus,
    free: Sequence[str] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    priors: Mapping[str, tuple[float, float]] | None = None,
    max_evaluations: int = 60,
    progress: Callable[[int, float], object] | None = None,
) -> Fitted:
    """Maximise the likelihood over the `free` parameters, by default all that `start`'s switches use.

    A prior is log-normal: (median, standard deviation of the log). `progress` gets the number of scanpaths
    evaluated and their mean log₂ P. Standard errors come from the spread of the scanpaths' own gradients.
    """
    free = start.switches.fittable if free is None else free
    for name in [*free, *(bounds or {}), *(priors or {})]:
        check_choice("parameter to fit", name, start.switches.fittable)
    if not free:
        raise UserError("every parameter is fixed, so there is nothing to fit")
    space, evaluations = Bounded(free, bounds), 0
    centers, spreads = torch.tensor([(priors or {}).get(name, (1, math.inf)) for name in free], dtype=torch.float64).T
    if not ((centers > 0) & (spreads > 0)).all():
        raise UserError("a prior's median and spread must be positive")

    def evaluate(z: Tensor, trials: Corpus) -> _Point:
        nonlocal evaluations
        evaluations += 1
        bits, gradients = _log_gradients(start, trials, space.values(z))
        if progress:
            progress(len(trials.trials), bits / sum(len(trial.xy) - 1 for trial in trials.trials))
        scores, steepness = gradients * space.slope(z), space.slope(z) / spreads
        surprise = (space.log_values(z) - centers.log()) / spreads
        return _Point(
            z,
            value=bits * math.log(2) - surprise.square().sum().item() / 2,
            gradient=scores.sum(0) - surprise * steepness,
            information=scores.T @ scores + steepness.square().diag(),
            log2_likelihood=bits,
        )

    z = space.coordinates(start)
    if len(corpus.trials) > 3 * _PILOT_TRIALS:
        chosen = np.random.default_rng(0).permutation(len(corpus.trials))[:_PILOT_TRIALS]
        pilot = replace(corpus, trials=[corpus.trials[i] for i in chosen])
        z = _climb(lambda z: evaluate(z, pilot), z, max_evaluations // 3, 10 * _TOLERANCE)[0].z
    top, converged = _climb(lambda z: evaluate(z, corpus), z, max_evaluations, _TOLERANCE)

    spread = torch.linalg.inv(top.information + 1e-6 * torch.eye(len(z))).diag().sqrt()
    errors = spread * space.slope(top.z) * space.log_values(top.z).exp()
    pinned = {name: e.item() if s < 2 else None for name, e, s in zip(free, errors, spread, strict=True)}
    return Fitted(space.model(start, top.z), pinned, top.log2_likelihood, evaluations, converged)


def _log_gradients(model: SceneWalk, corpus: Corpus, values: Mapping[str, Tensor]) -> tuple[float, Tensor]:
    """The log₂ likelihood, and (scanpaths, parameters): each one's gradient, in nats, in each parameter's log."""
    # Each scanpath has its own copy of the parameters, so one backward pass gives each one's gradient.
    own = {name: value.repeat(len(corpus.trials)).requires_grad_() for name, value in values.items()}
    bits = 0.0
    for _, batch in model.batches(*corpus.arguments, own):
        batch.sum().backward()
        bits += batch.sum().item()
    gradients = [value.detach() * (0 if value.grad is None else value.grad) for value in own.values()]
    return bits, math.log(2) * torch.stack(gradients, 1)


def _climb(evaluate: Callable[[Tensor], _Point], z: Tensor, budget: int, tolerance: float) -> tuple[_Point, bool]:
    """Damped Fisher scoring. A pass over the data is all the cost, and each pass also gives the curvature."""
    best, damping, stretch = evaluate(z), 1.0, 1.0
    for _ in range(budget):
        step = stretch * torch.linalg.solve(best.information + damping * torch.eye(len(z)), best.gradient)
        if best.gradient @ step / 2 < tolerance:
            return best, True
        step *= min(1, _LONGEST_STEP / step.abs().max().item())
        tried = evaluate(best.z + step)
        # The slope left at the step's end says whether the information misjudges the curvature.
        left = (tried.gradient @ step / (best.gradient @ step)).item()
        if tried.value > best.value:
            best, damping = tried, max(damping / 3, 0.3)
            stretch = float(np.clip(stretch / max(1 - left, 0.5), 0.5, 4))
        else:
            damping, stretch = damping * 10, stretch / 2
    return best, False
