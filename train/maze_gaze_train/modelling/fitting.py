"""Fit a model to people outside the test mazes, pooled or for each subject, and score it on what was left out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl

from maze_gaze_agents.core.cards import ModelCard
from maze_gaze_agents.core.durations import NextDuration, log_normal
from maze_gaze_agents.core.own_code import name_of
from maze_gaze_agents.models.model import Model, model_class
from maze_gaze_env import Scanpaths
from maze_gaze_env.datasets import Humans, load_humans
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike
from maze_gaze_env.support.validation import check_integer
from maze_gaze_env.task.fovea import FoveaLike, as_fovea
from maze_gaze_train.modelling.result import Fitted
from maze_gaze_train.modelling.search import Optimum, Search, standard_errors
from maze_gaze_train.modelling.trials import Perceived
from maze_gaze_train.scoring.timing import log_duration
from maze_gaze_train.support.console import progress_bar
from maze_gaze_train.training.fitting.people import for_the_card, trial_digests, without_subjects

_PILOT_TRIALS = 300
_TRIALS_FOR_CURVATURE = 1000
_MOST_FOLDS = 100


def fit(
    model: type[Model] | str,
    humans: Scanpaths | Humans | PathLike = "li2022",
    *,
    fovea: FoveaLike = "paper",
    per_subject: bool = False,
    folds: int = 5,
    leave_out: Sequence[str] = (),
    seed: int = 0,
    progress: bool = False,
) -> Fitted:
    """Estimate the parameters of a `Model`, given as a class or as "my_module:MyModel", by likelihood.

    - `humans`: "li2022", a scanpath file or folder, or `Scanpaths`. Their test mazes are never used.
    - `fovea`: through which the model sees what they looked at.
    - `per_subject`: also fit each subject on her own.
    - `folds`: of mazes, and of subjects, to leave out in turn and score on. 0 for none.
    - `leave_out`: subjects not to fit to.
    - `seed`: for the fovea's noise, and the folds.
    """
    check_integer("seed", seed, 0)
    check_integer("folds", folds, 0 if folds == 0 else 2, _MOST_FOLDS)
    name = name_of(model)
    own_class = model_class(name)
    through = as_fovea(fovea)
    people = without_subjects(load_humans(humans), leave_out).outside_test_mazes()
    people.for_fitting()  # refuses data with no saccade. A trial with none still counts towards stopping

    with progress_bar(quiet=not progress) as bar:
        task = bar.add_task("fit", total=None, note="seeing the mazes")
        perceived = Perceived.by(own_class, people, through, seed)
        fitter = _Fitter(Search(own_class, perceived, on_pass=lambda: bar.advance(task)), seed)

        bar.update(task, note="all subjects")
        pooled = fitter.pooled()
        estimates = fitter.estimates(pooled, fitter.by_subject)
        optima = [pooled]
        by_subject = {}
        if per_subject:
            for subject, trials in zip(people.subjects, fitter.by_subject, strict=True):
                bar.update(task, note=subject)
                optima.append(fitter.of_subject(trials, pooled))
                estimates += fitter.estimates(optima[-1], [trials], subject)
                by_subject[subject] = fitter.search.values(optima[-1].z)

        bar.update(task, note="left-out mazes")
        scores = fitter.on_left_out_mazes(pooled, folds, per_subject)
        bar.update(task, note="left-out subjects")
        scores += fitter.on_left_out_subjects(pooled, folds)
        bar.update(task, total=1, completed=1, note="")

    table = pl.DataFrame(estimates, schema_overrides={"subject": pl.String, "error": pl.Float64})
    card = ModelCard(
        fovea=through.to_json(),
        model=str(name),
        parameters=fitter.search.values(pooled.z),
        by_subject=by_subject,
        trial_digests=trial_digests(people) if per_subject else {},
        fitted_parameters=table["error"].count(),
        timed=perceived.is_timed,
        settings={"seed": seed, "leave_out": list(leave_out), "per_subject": per_subject},
        maze_gaze=version("maze-gaze"),
        **for_the_card(people),
    )
    has_converged = all(optimum.has_converged for optimum in optima)
    return Fitted(own_class, card, table, pl.DataFrame(scores, infer_schema_length=None), has_converged)


@dataclass
class _Fitter:
    search: Search
    seed: int

    def __post_init__(self) -> None:
        self.people = self.search.perceived.people
        self.trials = np.arange(len(self.people))
        self.subject_of, self.maze_of = self.people.places
        self.by_subject = [np.flatnonzero(self.subject_of == number) for number in range(len(self.people.subjects))]

    def pooled(self) -> Optimum:
        """A few trials lead most of the way."""
        search = self.search
        shuffled = np.random.default_rng(self.seed).permutation(self.trials)
        few = shuffled[:_PILOT_TRIALS]
        first_batch = search.perceived.batches(few)[0]
        if search.terms(search.start, first_batch, check=True) != search.terms(search.start, first_batch):
            raise UserError(
                "the model gives other densities each time, and a fit needs one that draws nothing at random"
            )
        pilot = search.best(few, Optimum(search.start, search.curvature(search.start, few, roughly=True)))

        self.has_effect = search.with_gradient(pilot.z, search.perceived.batches(few))[1] != 0
        found = search.best(self.trials, Optimum(pilot.z, search.curvature(pilot.z, few, roughly=True)))
        z = np.where(self.has_effect, found.z, search.start)
        return found._replace(z=z, curvature=search.curvature(z, shuffled[:_TRIALS_FOR_CURVATURE]))

    def of_subject(self, trials: np.ndarray, pooled: Optimum) -> Optimum:
        return self.search.best(trials, pooled, pooled=pooled.z)

    def estimates(
        self, optimum: Optimum, by_subject: list[np.ndarray], subject: str | None = None
    ) -> list[dict[str, Any]]:
        """A parameter with no effect on the likelihood has no error."""
        curvature = optimum.curvature if subject is None else self.search.curvature(optimum.z, by_subject[0])
        errors = standard_errors(self.search, optimum.z, curvature, by_subject)
        values = self.search.values(optimum.z)
        return [
            {
                "subject": subject,
                "parameter": name,
                "estimate": values[name],
                "error": errors[number] if self.has_effect[number] else None,
                **{key: getattr(parameter, key) for key in ("low", "high", "unit", "meaning")},
            }
            for number, (name, parameter) in enumerate(self.search.model.parameters().items())
        ]

    def on_left_out_mazes(self, pooled: Optimum, folds: int, per_subject: bool) -> list[dict[str, Any]]:
        scores = []
        for fold, is_left_out in enumerate(self._folds(self.maze_of, folds)):
            refitted = self.search.best(self.trials[~is_left_out], pooled)
            for subject, trials in zip(self.people.subjects, self.by_subject, strict=True):
                rest = trials[~is_left_out[trials]]
                optimum = self.of_subject(rest, refitted) if per_subject and len(rest) else refitted
                scores += self._scores("mazes", fold, subject, optimum, trials[is_left_out[trials]], ~is_left_out)
        return scores

    def on_left_out_subjects(self, pooled: Optimum, folds: int) -> list[dict[str, Any]]:
        scores = []
        for fold, is_left_out in enumerate(self._folds(self.subject_of, folds)):
            refitted = self.search.best(self.trials[~is_left_out], pooled)
            for subject, trials in zip(self.people.subjects, self.by_subject, strict=True):
                scores += self._scores("subjects", fold, subject, refitted, trials[is_left_out[trials]], ~is_left_out)
        return scores

    def _folds(self, group_of_trial: np.ndarray, folds: int) -> list[np.ndarray]:
        """Which trials each leaves out. There are fewer if there are few groups, and none for one group."""
        groups = group_of_trial.max() + 1
        count = min(folds, groups)
        if count < 2:
            return []
        fold_of_group = np.random.default_rng(self.seed).permutation(groups) % count
        return [fold_of_group[group_of_trial] == fold for fold in range(count)]

    def _scores(
        self, left_out: str, fold: int, subject: str, optimum: Optimum, trials: np.ndarray, was_fitted: np.ndarray
    ) -> list[dict[str, Any]]:
        """One row, or none if there is no fixation to score."""
        batches = self.search.perceived.batches(trials)
        fixations = sum(int(outcome.has_next.sum()) for batch in batches for _, outcome in batch)
        if fixations == 0:
            return []
        terms = [self.search.terms(optimum.z, batch) for batch in batches]
        row = {"left_out": left_out, "fold": fold + 1, "subject": subject, "fixations": fixations}
        row["bits"] = sum(float(each.places) for each in terms) / fixations / math.log(2)

        seconds = np.concatenate([self.people.maze_trials[trial].trial.duration_s for trial in trials])
        seconds = seconds[seconds > 0]
        timing = log_duration(self.people.take(self.trials[was_fitted]))
        if hasattr(self.search.model, "duration_priority") and len(seconds) and timing is not None:
            plain = NextDuration(np.tile(log_normal(*timing), (len(seconds), 1)), self.search.perceived.first_bin)
            own_bits = sum(float(each.durations) for each in terms) / math.log(2)
            row["duration_bits"] = own_bits / len(seconds) - plain.bits(seconds).mean()
        return [row]
