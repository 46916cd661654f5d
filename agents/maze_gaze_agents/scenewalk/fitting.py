"""Fitting SceneWalk by gradient."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.scenewalk.corpus import Corpus
from maze_gaze_agents.scenewalk.model import SceneWalk
from maze_gaze_agents.scenewalk.parameters import BOUNDS
from maze_gaze_env.checks import check_choice, check_number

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
    space, evaluations = Bounded(free, bounds), 0
    centers, spreads = torch.tensor([(priors or {}).get(name, (1, math.inf)) for name in free], dtype=torch.float64).T
    if not ((centers > 0) & (spreads > 0)).all():
        raise ValueError("a prior's median and spread must be positive")

    def evaluate(z: Tensor, trials: Corpus) -> tuple[float, Tensor, Tensor, float]:
        """The log posterior in nats, its gradient, the information, and the log₂ likelihood."""
        nonlocal evaluations
        evaluations += 1
        # Each scanpath has its own copy of the parameters, so one backward pass gives each one's gradient.
        own = {name: value.repeat(len(trials.trials)).requires_grad_() for name, value in space.values(z).items()}
        bits = 0.0
        for _, batch in start.batches(*trials.arguments, own):
            batch.sum().backward()
            bits += batch.sum().item()
        slope = (space.high - space.low) * z.sigmoid() * (-z).sigmoid()  # of a log-parameter in z
        scores = (
            torch.stack([v.detach() * (0 if v.grad is None else v.grad) for v in own.values()], 1) * slope * math.log(2)
        )
        surprise = (space.log_values(z) - centers.log()) / spreads
        if progress:
            progress(len(trials.trials), bits / sum(len(trial.xy) - 1 for trial in trials.trials))
        value = bits * math.log(2) - surprise.square().sum().item() / 2
        return (
            value,
            scores.sum(0) - surprise / spreads * slope,
            scores.T @ scores + (slope / spreads).square().diag(),
            bits,
        )

    z = space.coordinates(start)
    if len(corpus.trials) > 3 * _PILOT_TRIALS:
        pilot = [corpus.trials[i] for i in np.random.default_rng(0).permutation(len(corpus.trials))[:_PILOT_TRIALS]]
        z = _climb(lambda z: evaluate(z, replace(corpus, trials=pilot)), z, max_evaluations // 3, 10 * _TOLERANCE)[0]
    z, (_, _, information, bits), converged = _climb(lambda z: evaluate(z, corpus), z, max_evaluations, _TOLERANCE)

    spread = torch.linalg.inv(information + 1e-6 * torch.eye(len(z))).diag().sqrt()
    errors = spread * (space.high - space.low) * z.sigmoid() * (-z).sigmoid() * space.log_values(z).exp()
    pinned = {name: e.item() if s < 2 else None for name, e, s in zip(free, errors, spread, strict=True)}
    return Fitted(space.model(start, z), pinned, bits, evaluations, converged)


def _climb(
    evaluate: Callable[[Tensor], tuple[float, Tensor, Tensor, float]], z: Tensor, budget: int, tolerance: float
) -> tuple[Tensor, tuple[float, Tensor, Tensor, float], bool]:
    """Damped Fisher scoring. A pass over the data is all the cost, and each pass also gives the curvature."""
    best, damping, stretch = evaluate(z), 1.0, 1.0
    for _ in range(budget):
        value, gradient, information, _bits = best
        step = stretch * torch.linalg.solve(information + damping * torch.eye(len(z)), gradient)
        if gradient @ step / 2 < tolerance:
            return z, best, True
        step *= min(1, _LONGEST_STEP / step.abs().max().item())
        trial = evaluate(z + step)
        # The slope left at the step's end says whether the information misjudges the curvature.
        left = (trial[1] @ step / (gradient @ step)).item()
        if trial[0] > value:
            z, best, damping = z + step, trial, max(damping / 3, 0.3)
            stretch = float(np.clip(stretch / max(1 - left, 0.5), 0.5, 4))
        else:
            damping, stretch = damping * 10, stretch / 2
    return z, best, False
