"""Fitting SceneWalk to a corpus, with standard errors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from maze_gaze_agents.scenewalk.coordinates import Bounds, Coordinates
from maze_gaze_agents.scenewalk.corpus import Corpus
from maze_gaze_agents.scenewalk.model import SceneWalk
from maze_gaze_agents.scenewalk.parameters import public_name
from maze_gaze_agents.scenewalk.posterior import LogNormal, Point, Posterior
from maze_gaze_agents.scenewalk.search import MOST_PILOT_PASSES, Search
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice, check_integer, check_number, checked

Priors = Mapping[str, tuple[float, float]]

_PILOT_TRIALS = 150
_LARGE_CORPUS = 3 * _PILOT_TRIALS  # a smaller one is not worth a pilot
_LEAST_INFORMATION = 1e-6  # so that the information has an inverse
_WIDEST_PINNED = 2.0  # a standard error in z. One that is wider spans most of the parameter's range
_LEAST_MEDIAN = 1e-12
_LEAST_SPREAD = 1e-6


@dataclass(frozen=True)
class Fitted:
    model: SceneWalk
    standard_errors: dict[str, float | None]  # None where the data do not pin a parameter down
    log2_likelihood: float
    evaluations: int  # passes over the data, with the pilot's
    converged: bool


def fit(
    start: SceneWalk,
    corpus: Corpus,
    free: Sequence[str] | None = None,
    bounds: Bounds | None = None,
    priors: Priors | None = None,
    max_evaluations: int = 100,
    progress: Callable[[int, float], object] | None = None,
) -> Fitted:
    """Maximise the likelihood over the `free` parameters, by default all that `start`'s switches use.

    A prior is log-normal: (median, standard deviation of the log). `progress` gets the number of scanpaths
    evaluated and their mean log₂ P. Standard errors come from the spread of the scanpaths' own gradients.
    """
    if free is None:
        free = start.switches.fittable
    if bounds is None:
        bounds = {}
    if priors is None:
        priors = {}
    check_integer("max_evaluations", max_evaluations, 1)
    corpus = corpus.keeping_maps()
    posterior = _checked_posterior(start, corpus, free, bounds, priors)

    pilot = None
    if len(corpus.trials) > _LARGE_CORPUS and max_evaluations > MOST_PILOT_PASSES:
        pilot = replace(posterior, corpus=corpus.sample(_PILOT_TRIALS, seed=0))

    def report(point: Point) -> None:
        if progress is not None:
            progress(point.scanpaths, point.bits_per_fixation)

    search = Search(posterior, posterior.coordinates.of(start.parameters), pilot, report)
    search.run(max_evaluations)
    peak = search.best
    return Fitted(
        model=posterior.model_at(peak.z),
        standard_errors=_standard_errors(peak, posterior.coordinates),
        log2_likelihood=peak.log2_likelihood,
        evaluations=len(search.passes),
        converged=search.converged,
    )


def _checked_posterior(
    start: SceneWalk, corpus: Corpus, free: Sequence[str], bounds: Bounds, priors: Priors
) -> Posterior:
    for name in [*free, *bounds, *priors]:
        check_choice("parameter to fit", name, start.switches.fittable)
    if not free:
        raise UserError("every parameter is fixed, so there is nothing to fit")
    if not corpus.trials:
        raise UserError("there are no scanpaths to fit")
    log_normals = {name: _checked_prior(public_name(name), prior) for name, prior in priors.items()}
    return Posterior(start, corpus, Coordinates(free, bounds), log_normals)


def _checked_prior(name: str, prior: tuple[float, float]) -> LogNormal:
    median, spread = checked(f"the prior of {name}", np.asarray(prior).tolist(), tuple[float, float])
    check_number(f"the median of {name}'s prior", median, _LEAST_MEDIAN)
    check_number(f"the spread of {name}'s prior", spread, _LEAST_SPREAD)
    return LogNormal(median, spread)


def _standard_errors(peak: Point, coordinates: Coordinates) -> dict[str, float | None]:
    """From the inverse of the information, carried from z to the parameters by the delta method."""
    covariance = np.linalg.inv(peak.information + _LEAST_INFORMATION * np.eye(len(peak.z)))
    in_z = np.sqrt(np.diag(covariance))
    in_parameters = in_z * coordinates.slope(peak.z) * coordinates.values(peak.z)

    errors: dict[str, float | None] = {}
    for i, name in enumerate(coordinates.names):
        is_pinned_down = in_z[i] < _WIDEST_PINNED
        errors[name] = float(in_parameters[i]) if is_pinned_down else None
    return errors
