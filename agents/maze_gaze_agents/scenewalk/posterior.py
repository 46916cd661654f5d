"""What a fit maximises: the log-likelihood of a corpus, plus any log prior. Its values are in nats."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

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
        bits, gradients = self.model_at(z).gradients(*self.corpus.arguments, self.coordinates.names)
        log2_likelihood = float(bits.sum())
        scores = NATS_PER_BIT * gradients * values * slope  # each scanpath's gradient in z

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
