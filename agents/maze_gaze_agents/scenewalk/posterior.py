"""What a fit maximises: the log-likelihood of a corpus, plus any log prior. Its values are in nats."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from maze_gaze_agents.scenewalk.coordinates import Coordinates
from maze_gaze_agents.scenewalk.corpus import Corpus
from maze_gaze_agents.scenewalk.model import SceneWalk

NATS_PER_BIT = math.log(2)


class LogNormal(NamedTuple):
    median: float
    spread: float  # the standard deviation of the log


_FLAT = LogNormal(median=1.0, spread=math.inf)


class Point(NamedTuple):
    """All that one pass over the data tells about the log posterior at `z`."""

    z: np.ndarray
    log_posterior: float
    gradient: np.ndarray
    information: np.ndarray  # stands in for minus the Hessian
    log2_likelihood: float
    scanpaths: int
    saccades: int

    @property
    def bits_per_fixation(self) -> float:
        return self.log2_likelihood / self.saccades


@dataclass(frozen=True)
class Posterior:
    model: SceneWalk  # has the parameters that are not fitted
    corpus: Corpus
    coordinates: Coordinates
    priors: Mapping[str, LogNormal] = field(default_factory=dict)

    def at(self, z: np.ndarray) -> Point:
        """The information is the sum of the outer products of the scanpaths' own gradients (BHHH), and the prior's."""
        values = self.coordinates.values(z)
        slope = self.coordinates.slope(z)
        log2_likelihood, gradients_in_logs = self._likelihood(values)
        scores = gradients_in_logs * slope

        medians, spreads = np.array([self.priors.get(name, _FLAT) for name in self.coordinates.names]).T
        deviations = (np.log(values) - np.log(medians)) / spreads
        deviation_slopes = slope / spreads
        log_prior = -float(deviations @ deviations) / 2

        return Point(
            z=z.copy(),
            log_posterior=NATS_PER_BIT * log2_likelihood + log_prior,
            gradient=scores.sum(axis=0) - deviations * deviation_slopes,
            information=scores.T @ scores + np.diag(deviation_slopes**2),
            log2_likelihood=log2_likelihood,
            scanpaths=len(self.corpus.trials),
            saccades=self.corpus.saccades,
        )

    def model_at(self, z: np.ndarray) -> SceneWalk:
        parameters = self.coordinates.parameters(z, others=self.model.parameters)
        return SceneWalk(self.model.grid, parameters, self.model.switches)

    @torch.enable_grad()
    def _likelihood(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """The log₂ likelihood, and (scanpaths, parameters): each one's gradient, in nats, in each parameter's log."""
        # Each scanpath has its own copy of the parameters, so one backward pass gives each one's gradient.
        copies = torch.from_numpy(values).repeat(len(self.corpus.trials), 1).requires_grad_()
        free = {name: copies[:, i] for i, name in enumerate(self.coordinates.names)}
        log2_likelihood = 0.0
        for _, bits in self.model.batches(*self.corpus.arguments, free):
            batch_total = bits.sum()
            batch_total.backward()
            log2_likelihood += batch_total.item()
        assert copies.grad is not None
        return log2_likelihood, NATS_PER_BIT * copies.grad.numpy() * values
