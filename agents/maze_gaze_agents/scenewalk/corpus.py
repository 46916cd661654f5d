"""Scanpaths on many scenes, each with the saliency map that it is scored under."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from more_itertools import map_reduce

from maze_gaze_agents.scenewalk.density import can_smooth
from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.inputs import check_fixations
from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.support.errors import UserError

_BYTES_KEPT = 256 * 2**20
_MOST_OUTSIDE = 0.25  # with more fixations off the scene than this, the units or the extent are wrong


class Arguments(NamedTuple):
    """What `SceneWalk.log_likelihoods` takes."""

    saliencies: Sequence[np.ndarray]
    scanpaths: list[np.ndarray]
    durations: list[np.ndarray]


@dataclass(frozen=True)
class Corpus:
    """Trials in degrees. Make one with `Corpus.of`."""

    grid: Grid
    trials: list[Trial]
    saliency: Callable[[Trial], np.ndarray]
    skipped: int = 0  # trials with one fixation, or with too few others on their scene to make a density

    @classmethod
    def of(
        cls,
        trials: Iterable[Trial],
        grid: Grid,
        saliency: Mapping[str, np.ndarray] | None = None,
        own_fixations: bool = False,
    ) -> Corpus:
        """Without maps by stimulus in `saliency`, each trial gets the density of other subjects' fixations.

        A scene that one subject alone has seen uses their other trials. `own_fixations` leaves nothing out,
        which flatters the model.
        """
        trials = list(trials)
        _check_trials(trials, grid)
        usable = [trial for trial in trials if len(trial.xy) > 1]

        if saliency is None:
            densities = _Densities(trials, grid, own_fixations)
            usable = [trial for trial in usable if densities.has_one_for(trial)]
            saliency_of: Callable[[Trial], np.ndarray] = densities.of
        else:
            saliency_of = _by_stimulus(saliency, trials)

        if not usable:
            raise UserError(
                "no scanpath can be scored: each needs two fixations, and others' fixations on its scene. "
                "With one viewer of each, give --saliency maps or allow --own-fixations"
            )
        return cls(grid, usable, saliency_of, skipped=len(trials) - len(usable))

    def where(self, keep: Callable[[Trial], bool]) -> Corpus:
        """Some of the trials, under the same maps."""
        return replace(self, trials=[trial for trial in self.trials if keep(trial)])

    def sample(self, most: int, seed: int) -> Corpus:
        """Trials chosen at random, under the same maps."""
        chosen = np.random.default_rng(seed).permutation(len(self.trials))[:most]
        return replace(self, trials=[self.trials[i] for i in chosen])

    def keeping_maps(self) -> Corpus:
        """The same, for many passes. It keeps the first maps that it makes, up to a limit on their memory."""
        kept: dict[int, np.ndarray] = {}
        most = _BYTES_KEPT // (8 * self.grid.size**2)

        def saliency(trial: Trial) -> np.ndarray:
            if id(trial) in kept:
                return kept[id(trial)]
            made = self.saliency(trial)
            if len(kept) < most:  # to drop an old map would gain nothing, since each pass asks for all in turn
                kept[id(trial)] = made
            return made

        return replace(self, saliency=saliency)

    @property
    def saccades(self) -> int:
        """How many fixations are scored: all but the first of each trial."""
        return sum(len(trial.xy) - 1 for trial in self.trials)

    @property
    def arguments(self) -> Arguments:
        return Arguments(
            saliencies=_MapsOnDemand(self),
            scanpaths=[trial.xy for trial in self.trials],
            durations=[trial.duration_s for trial in self.trials],
        )


class _MapsOnDemand(Sequence[np.ndarray]):
    """Each trial's map is made when asked for and not kept, so memory does not grow with the scanpaths."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus

    def __len__(self) -> int:
        return len(self.corpus.trials)

    def __getitem__(self, index: int) -> np.ndarray:  # type: ignore[override]  # it is never sliced
        return self.corpus.saliency(self.corpus.trials[index])


class _Densities:
    """For each trial, the empirical density of its scene."""

    def __init__(self, trials: list[Trial], grid: Grid, own_fixations: bool) -> None:
        self.grid = grid
        self.own_fixations = own_fixations
        by_stimulus = map_reduce(trials, lambda trial: trial.stimulus)
        self.scenes = {stimulus: _Scene(on_scene) for stimulus, on_scene in by_stimulus.items()}

    def has_one_for(self, trial: Trial) -> bool:
        return can_smooth(self.grid.to_cells(self._fixations_for(trial)))

    def of(self, trial: Trial) -> np.ndarray:
        return self.grid.density(self._fixations_for(trial))

    def _fixations_for(self, trial: Trial) -> np.ndarray:
        scene = self.scenes[trial.stimulus]
        if self.own_fixations:
            return scene.xy
        return scene.without(trial)


class _Scene:
    """All the fixations on one stimulus."""

    def __init__(self, trials: list[Trial]) -> None:
        self.xy = np.vstack([trial.xy for trial in trials])
        lengths = [len(trial.xy) for trial in trials]
        self._subjects = np.repeat([trial.subject for trial in trials], lengths)
        self._trial_ids = np.repeat([id(trial) for trial in trials], lengths)

    def without(self, trial: Trial) -> np.ndarray:
        """Other subjects' fixations, or if there are none those of the subject's other trials."""
        by_others = self._subjects != trial.subject
        if by_others.any():
            return self.xy[by_others]
        return self.xy[self._trial_ids != id(trial)]


def _by_stimulus(maps: Mapping[str, np.ndarray], trials: list[Trial]) -> Callable[[Trial], np.ndarray]:
    lacking = {trial.stimulus for trial in trials} - set(maps)
    if lacking:
        raise UserError(f"there is no saliency map for the stimulus {min(lacking)!r}")
    return lambda trial: maps[trial.stimulus]


def _check_trials(trials: list[Trial], grid: Grid) -> None:
    if not trials:
        raise UserError("there are no scanpaths")
    xy = np.concatenate([trial.xy for trial in trials])
    seconds = np.concatenate([trial.duration_s for trial in trials])
    check_fixations(xy, seconds)
    share_outside = 1 - grid.contains(xy).mean()
    if share_outside > _MOST_OUTSIDE:
        raise UserError(f"{share_outside:.0%} of the fixations are outside the scene: check the units and the extent")
