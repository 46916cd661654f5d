"""Score or simulate a whole corpus, each trial under its own subject's model."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from more_itertools import chunked, map_reduce

from maze_gaze_agents.scenewalk.corpus import Corpus
from maze_gaze_agents.scenewalk.model import SceneWalk
from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.support.arrays import stack_padded

Progress = Callable[[int], object]  # is told how many more trials are done


class Bits(NamedTuple):
    """log₂ P of each trial's fixations after the first, end to end."""

    model: np.ndarray
    saliency_alone: np.ndarray


def score(corpus: Corpus, models: Mapping[str, SceneWalk], progress: Progress) -> Bits:
    """The saliency alone is mixed with as much of a uniform map as suits it best.

    Otherwise a stray fixation, which it would call impossible, would pass for the model's merit.
    """
    bits, chances = {}, {}
    for model, trials in _batches(corpus, models, progress):
        scenes = [np.asarray(corpus.saliency(trial), float) for trial in trials.values()]
        found = model.log_likelihoods(scenes, [t.xy for t in trials.values()], [t.duration_s for t in trials.values()])
        for (i, trial), scene, own in zip(trials.items(), scenes, found, strict=True):
            columns, rows = corpus.grid.to_cells(trial.xy[1:]).T
            bits[i], chances[i] = own, scene[rows, columns] / scene.sum()
    modelled, p = (np.concatenate([part[i] for i in sorted(part)]) for part in (bits, chances))
    mixtures = (np.log2((1 - zeta) * p + zeta / corpus.grid.size**2) for zeta in np.geomspace(1e-6, 1, 25))
    return Bits(modelled, max(mixtures, key=np.sum))


def simulate(corpus: Corpus, models: Mapping[str, SceneWalk], seed: int, progress: Progress) -> list[Trial]:
    """A scanpath for each trial, from its first fixation and with its durations."""
    rng, simulated = np.random.default_rng(seed), list(corpus.trials)
    for model, trials in _batches(corpus, models, progress):
        scenes = [corpus.saliency(trial) for trial in trials.values()]
        durations = stack_padded([trial.duration_s for trial in trials.values()])
        scanpaths = model.simulate(scenes, [trial.xy[0] for trial in trials.values()], durations, rng)
        for (i, trial), xy in zip(trials.items(), scanpaths, strict=True):
            simulated[i] = trial._replace(xy=xy[: len(trial.xy)])
    return simulated


def _batches(
    corpus: Corpus, models: Mapping[str, SceneWalk], progress: Progress
) -> Iterator[tuple[SceneWalk, dict[int, Trial]]]:
    """Trials of one model and of like length, by their places in the corpus."""
    by_length = sorted(enumerate(corpus.trials), key=lambda item: len(item[1].xy))
    for model, own in map_reduce(by_length, lambda item: models[item[1].subject]).items():
        for batch in chunked(own, model.maps_at_once):
            yield model, dict(batch)
            progress(len(batch))
