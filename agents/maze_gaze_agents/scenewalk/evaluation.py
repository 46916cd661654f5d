"""Score or simulate a whole corpus, each trial under its own subject's model."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from more_itertools import chunked, map_reduce

from maze_gaze_agents.differentiable.batches import threads_kept_for_batches
from maze_gaze_agents.scenewalk.corpus import Corpus
from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.model import SceneWalk
from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.support.arrays import stack_padded

Progress = Callable[[int], object]  # is told how many more trials are done

_CELLS_AT_ONCE = 2**18  # of saliency maps. What a seed simulates depends on it
_UNIFORM_SHARES = np.geomspace(1e-6, 1, 25)  # tried in the mixture with the saliency alone


class Bits(NamedTuple):
    """log₂ P of each trial's fixations after the first, end to end."""

    model: np.ndarray
    saliency_alone: np.ndarray


class _Batch(NamedTuple):
    """Trials of one model and of like length."""

    model: SceneWalk
    numbers: list[int]  # the trials' places in the corpus
    trials: list[Trial]
    saliencies: list[np.ndarray]


@threads_kept_for_batches()
def score(corpus: Corpus, models: Mapping[str, SceneWalk], progress: Progress) -> Bits:
    bits = [np.empty(0)] * len(corpus.trials)
    under_saliency = [np.empty(0)] * len(corpus.trials)
    for model, numbers, trials, saliencies in _batches(corpus, models):
        scanpaths = [trial.xy for trial in trials]
        durations = [trial.duration_s for trial in trials]
        found = model.log_likelihoods(saliencies, scanpaths, durations)
        for i, number in enumerate(numbers):
            bits[number] = found[i]
            under_saliency[number] = _probabilities(saliencies[i], corpus.grid, scanpaths[i][1:])
        progress(len(trials))
    return Bits(np.concatenate(bits), _best_mixture(np.concatenate(under_saliency), corpus.grid))


@threads_kept_for_batches()  # or torch's threads and NumPy's, which make the densities, would fight for the cores
def simulate(corpus: Corpus, models: Mapping[str, SceneWalk], seed: int, progress: Progress) -> list[Trial]:
    """A scanpath for each trial, from its first fixation and with its durations."""
    rng = np.random.default_rng(seed)
    simulated = list(corpus.trials)
    for model, numbers, trials, saliencies in _batches(corpus, models):
        starts = [trial.xy[0] for trial in trials]
        durations = stack_padded([trial.duration_s for trial in trials])
        scanpaths = model.simulate(saliencies, starts, durations, rng)
        for number, trial, padded in zip(numbers, trials, scanpaths, strict=True):
            simulated[number] = trial._replace(xy=padded[: len(trial.xy)])
        progress(len(trials))
    return simulated


def _batches(corpus: Corpus, models: Mapping[str, SceneWalk]) -> Iterator[_Batch]:
    by_length = sorted(range(len(corpus.trials)), key=lambda number: len(corpus.trials[number].xy))
    by_model = map_reduce(by_length, lambda number: models[corpus.trials[number].subject])
    for model, all_numbers in by_model.items():
        for numbers in chunked(all_numbers, max(1, _CELLS_AT_ONCE // model.grid.size**2)):
            trials = [corpus.trials[number] for number in numbers]
            yield _Batch(model, numbers, trials, [corpus.saliency(trial) for trial in trials])


def _probabilities(saliency: np.ndarray, grid: Grid, xy: np.ndarray) -> np.ndarray:
    """Of each fixation, if they were drawn from the saliency alone."""
    saliency = np.asarray(saliency, float)
    columns, rows = grid.to_cells(xy).T
    return saliency[rows, columns] / saliency.sum()


def _best_mixture(probabilities: np.ndarray, grid: Grid) -> np.ndarray:
    """log₂ P, with as much of a uniform map mixed in as suits the fixations best.

    Otherwise a stray fixation, which the saliency would call impossible, would pass for the model's merit.
    """
    mixtures = (np.log2((1 - zeta) * probabilities + zeta / grid.size**2) for zeta in _UNIFORM_SHARES)
    return max(mixtures, key=np.sum)
