"""Fitting SceneWalk to a corpus, with standard errors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn.functional import adaptive_avg_pool2d

from maze_gaze_agents.scenewalk.coordinates import Bounds, Coordinates
from maze_gaze_agents.scenewalk.corpus import Corpus
from maze_gaze_agents.scenewalk.inputs import as_saliency
from maze_gaze_agents.scenewalk.model import SceneWalk
from maze_gaze_agents.scenewalk.parameters import public_name
from maze_gaze_agents.scenewalk.posterior import LogNormal, Point, Posterior
from maze_gaze_agents.scenewalk.search import MOST_PILOT_PASSES, Search
from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice, check_integer, check_number, checked

Priors = Mapping[str, tuple[float, float]]

_COARSE_GRID = 32
_NEAR_ENOUGH = 0.5  # nats from the peak, once the coarse grid has led along its ridge: one standard error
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
    evaluations: int  # passes over the data, with the pilot's and the coarse grid's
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

    def report(point: Point) -> None:
        if progress is not None:
            progress(point.scanpaths, point.bits_per_fixation)

    z = posterior.coordinates.of(start.parameters)
    coarse_passes = 0
    if corpus.grid.size >= 2 * _COARSE_GRID and max_evaluations >= 2 * MOST_PILOT_PASSES:
        coarse = _on_a_coarse_grid(posterior)
        first = Search(coarse, z, _pilot(coarse, max_evaluations // 2), report)
        first.run(max_evaluations // 2)
        coarse_passes = len(first.passes)
        search = Search(posterior, first.best.z, on_pass=report, near_enough=_NEAR_ENOUGH if first.converged else 0)
    else:
        search = Search(posterior, z, _pilot(posterior, max_evaluations), report)
    search.run(max_evaluations - coarse_passes)
    peak = search.best
    return Fitted(
        model=posterior.model_at(peak.z),
        standard_errors=_standard_errors(peak, posterior.coordinates),
        log2_likelihood=peak.log2_likelihood,
        evaluations=coarse_passes + len(search.passes),
        converged=search.converged,
    )


def _pilot(posterior: Posterior, passes: int) -> Posterior | None:
    if len(posterior.corpus.trials) > _LARGE_CORPUS and passes > MOST_PILOT_PASSES:
        return replace(posterior, corpus=posterior.corpus.sample(_PILOT_TRIALS, seed=0))
    return None


def _on_a_coarse_grid(posterior: Posterior) -> Posterior:
    """Widths are in degrees, so its peak is nearly the same, and a pass costs a small part as much."""
    fine = posterior.corpus
    grid = replace(fine.grid, size=_COARSE_GRID)

    def saliency(trial: Trial) -> np.ndarray:
        maps = torch.from_numpy(as_saliency(fine.saliency(trial), fine.grid.size))
        return adaptive_avg_pool2d(maps, _COARSE_GRID).numpy()

    corpus = replace(fine, grid=grid, saliency=saliency).keeping_maps()
    return replace(posterior, model=replace(posterior.model, grid=grid), corpus=corpus)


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
