"""Scanpaths on many scenes, each with the saliency map that it is scored under."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from more_itertools import map_reduce

from maze_gaze_agents.scenewalk.grid import Grid, can_smooth
from maze_gaze_agents.scenewalk.model import check_fixations
from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.support.errors import UserError

_MOST_OUTSIDE = 0.25  # with more fixations off the scene than this, the units or the extent are wrong


class _OnDemand(Sequence[np.ndarray]):
    """Maps are made when asked for and not kept, so memory does not grow with the scanpaths."""

    def __init__(self, make: Callable[[Trial], np.ndarray], trials: list[Trial]) -> None:
        self.make, self.trials = make, trials

    def __len__(self) -> int:
        return len(self.trials)

    def __getitem__(self, index: Any) -> Any:
        return self.make(self.trials[index])


class _Scene:
    """All the fixations on one stimulus."""

    def __init__(self, trials: list[Trial]) -> None:
        self.xy, counts = np.vstack([trial.xy for trial in trials]), [len(trial.xy) for trial in trials]
        self._subject = np.repeat([trial.subject for trial in trials], counts)
        self._trial = np.repeat([id(trial) for trial in trials], counts)

    def without(self, trial: Trial) -> np.ndarray:
        """Other subjects' fixations, or if there are none those of the subject's other trials."""
        others = self._subject != trial.subject
        return self.xy[others if others.any() else self._trial != id(trial)]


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
    ) -> "Corpus":
        """Without maps by stimulus in `saliency`, each trial gets the density of other subjects' fixations.

        A scene that one subject alone has seen uses their other trials. `own_fixations` leaves nothing out,
        which flatters the model.
        """
        trials = list(trials)
        xy = np.concatenate([trial.xy for trial in trials])
        check_fixations(xy, np.concatenate([trial.duration_s for trial in trials]))
        if (outside := 1 - grid.contains(xy).mean()) > _MOST_OUTSIDE:
            raise UserError(f"{outside:.0%} of the fixations are outside the scene: check the units and the extent")
        by_stimulus = {name: _Scene(own) for name, own in map_reduce(trials, lambda trial: trial.stimulus).items()}

        def evidence(trial: Trial) -> np.ndarray:
            scene = by_stimulus[trial.stimulus]
            return scene.xy if own_fixations else scene.without(trial)

        if saliency is not None and (lacking := set(by_stimulus) - set(saliency)):
            raise UserError(f"there is no saliency map for the stimulus {min(lacking)!r}")
        usable = [t for t in trials if len(t.xy) > 1 and (saliency or can_smooth(grid.to_cells(evidence(t))))]
        if not usable:
            raise UserError(
                "no scanpath can be scored: each needs two fixations, and others' fixations on its scene. "
                "With one viewer of each, give --saliency maps or allow --own-fixations"
            )

        def saliency_of(trial: Trial) -> np.ndarray:
            return saliency[trial.stimulus] if saliency else grid.density(evidence(trial))

        return cls(grid, usable, saliency_of, skipped=len(trials) - len(usable))

    def where(self, keep: Callable[[Trial], bool]) -> "Corpus":
        """Some of the trials, under the same maps."""
        return replace(self, trials=[trial for trial in self.trials if keep(trial)])

    @property
    def arguments(self) -> tuple[Sequence[np.ndarray], list[np.ndarray], list[np.ndarray]]:
        """Saliencies, scanpaths and durations, for `SceneWalk.log_likelihoods`."""
        return _OnDemand(self.saliency, self.trials), [t.xy for t in self.trials], [t.duration_s for t in self.trials]
