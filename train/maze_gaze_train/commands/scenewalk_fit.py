"""`maze-gaze scenewalk fit`"""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from more_itertools import map_reduce

from maze_gaze_agents.scenewalk import Corpus, Fitted, SceneWalk, Switches, fit
from maze_gaze_agents.scenewalk.parameters import field_name, public_name
from maze_gaze_agents.scenewalk.storage import POOLED, save_fits
from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import check_output
from maze_gaze_env.support.validation import between, check_choice
from maze_gaze_env.support.words import counted
from maze_gaze_train.commands.scenewalk_score import score_and_print
from maze_gaze_train.commands.scenewalk_setup import Setup
from maze_gaze_train.support.console import console, progress_bar


@dataclass(frozen=True)
class Fit(Setup):
    """Fit the parameters by gradient, with standard errors, and score the result on held-out scenes."""

    out: Path = Path("scenewalk.json")
    """A new .json, which --model takes."""
    per_subject: bool = False
    """Fit each subject apart. By default, all are pooled."""
    holdout: Annotated[float, between(0, 0.9)] = 0.2
    """The share of the scenes that are kept out of the fit, to score it on."""
    fix: tuple[str, ...] = ()
    """Parameters to leave as they are."""
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """As in `gamma 0.5 10`."""
    priors: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Log-normal, as a median and the standard deviation of the log: `gamma 1 0.5`."""

    def run(self) -> None:
        check_output(self.out)
        loaded = self.load()
        free = self._free_parameters(loaded.switches)
        scenes = _scenes_in_a_fixed_shuffle(loaded.corpus)
        held_out = set(scenes[: int(self.holdout * len(scenes))])

        training = loaded.corpus.where(lambda trial: trial.stimulus not in held_out)
        fits = self._fit_each(training, loaded.models, free)
        save_fits(self.out, fits, self.per_subject, held_out)
        for who, fitted in fits.items():
            _print_fit(who, fitted)

        unseen = loaded.corpus.where(lambda trial: trial.stimulus in held_out and self._whose(trial) in fits)
        if unseen.trials:
            models = {trial.subject: fits[self._whose(trial)].model for trial in unseen.trials}
            score_and_print(unseen, models, f"On {counted(len(held_out), 'held-out scene')}")
        elif self.holdout > 0:
            share = f"--holdout {self.holdout} of {counted(len(scenes), 'scene')}"
            console.print(f"Nothing was held out to score: {share} is none.")
        console.print(f"Wrote {self.out}")

    def _whose(self, trial: Trial) -> str:
        """The fit that a trial belongs to."""
        return trial.subject if self.per_subject else POOLED

    def _free_parameters(self, switches: Switches) -> list[str]:
        fittable = [public_name(name) for name in switches.fittable]
        for name in (*self.fix, *self.bounds, *self.priors):
            check_choice("parameter to fit", name, fittable)
        for name in self.fix:
            if name in self.bounds or name in self.priors:
                raise UserError(f"{name} is fixed, so its bounds or prior would have no effect")
        return [field_name(name) for name in fittable if name not in self.fix]

    def _fit_each(self, corpus: Corpus, starts: Mapping[str, SceneWalk], free: list[str]) -> dict[str, Fitted]:
        bounds = {field_name(name): limits for name, limits in self.bounds.items()}
        priors = {field_name(name): prior for name, prior in self.priors.items()}
        groups = map_reduce(corpus.trials, self._whose)
        fits = {}
        with progress_bar() as bar:
            task = bar.add_task("fitting", total=len(groups))

            def show(scanpaths: int, bits: float) -> None:
                bar.update(task, note=f"{bits:.4f} bits on {scanpaths} scanpaths")

            for who, trials in groups.items():
                start = starts[trials[0].subject]
                fits[who] = fit(start, replace(corpus, trials=trials), free, bounds, priors, progress=show)
                bar.advance(task)
        return fits


def _scenes_in_a_fixed_shuffle(corpus: Corpus) -> list[str]:
    """By a hash of their names, so that the order of the table's rows does not change which are held out."""
    scenes = {trial.stimulus for trial in corpus.trials}
    return sorted(scenes, key=lambda name: zlib.crc32(name.encode()))


def _print_fit(who: str, fitted: Fitted) -> None:
    outcome = "converged in" if fitted.converged else "NOT converged after"
    console.print(f"{who}: {outcome} {fitted.evaluations} passes")
    for name, error in fitted.standard_errors.items():
        estimate = getattr(fitted.model.parameters, name)
        precision = "not pinned down" if error is None else f"± {error:.2g}"
        console.print(f"  {public_name(name):<20}{estimate:>10.4g}  {precision}")
