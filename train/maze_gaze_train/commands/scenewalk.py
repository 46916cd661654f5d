"""`maze-gaze scenewalk score|fit|simulate`"""

import zlib
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import polars as pl
import tyro
from more_itertools import map_reduce

from maze_gaze_agents.scenewalk import Corpus, Fitted, SceneWalk, evaluation, fit
from maze_gaze_agents.scenewalk.storage import POOLED, save_fits
from maze_gaze_env.scanpaths import Scanpaths, Trial, write_scanpaths
from maze_gaze_env.scanpaths.storage import check_scanpaths_output
from maze_gaze_env.scanpaths.table_files import write_table
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import atomic, check_output
from maze_gaze_env.support.validation import check_choice, check_integer, check_number
from maze_gaze_env.support.words import counted
from maze_gaze_train.commands.scenewalk_setup import SCENE_NOTE, Loaded, Setup
from maze_gaze_train.support.console import console, progress_bar

Flat = Annotated[Setup, tyro.conf.arg(name="")]


def score(
    setup: Flat,
    out: Path | None = None,
    plot: Path | None = None,
    animation: Path | None = None,
    show: int | None = None,
) -> None:
    """The likelihood of each fixation, given those before it.

    Args:
        out: A new .csv, for each fixation's log₂ likelihood.
        plot: A new .png or .svg, for the three maps at the end of one scanpath.
        animation: A new .gif or .mp4, for the three maps along that scanpath.
        show: Which scanpath that is, from 0. By default, the first.
    """
    for path in filter(None, (out, plot, animation)):
        check_output(path)
    if plot:
        check_choice("ending for --plot", plot.suffix.lower(), [".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps"])
    if animation:
        from maze_gaze_env.display.video import check_video_name

        check_video_name(animation)
    if show is not None and not (plot or animation):
        raise UserError("--show chooses the scanpath for --plot or --animation: give one, or leave it out")
    show = show or 0
    loaded = setup.load()
    check_integer("show", show, 0, len(loaded.corpus.trials) - 1)
    bits = _score(loaded.corpus, loaded.models, "Scored")
    if out:
        fixations = Scanpaths.from_trials(loaded.corpus.trials).fixations
        scored = fixations.filter(pl.col("index") > 0).select("subject", "trial", "stimulus", "index")
        write_table(scored.with_columns(log2_likelihood=bits.model, log2_saliency_alone=bits.saliency_alone), out)
    if plot or animation:
        _draw(loaded, loaded.corpus.trials[show], plot, animation)


def fit_(
    setup: Flat,
    out: Path = Path("scenewalk.json"),
    per_subject: bool = False,
    holdout: float = 0.2,
    fix: tuple[str, ...] = (),
    bounds: Mapping[str, tuple[float, float]] = {},
    priors: Mapping[str, tuple[float, float]] = {},
) -> None:
    """Fit the parameters by gradient, with standard errors, and score the result on held-out scenes.

    Args:
        out: A new .json, which --model takes.
        per_subject: Fit each subject apart. By default, all are pooled.
        holdout: The share of the scenes that are kept out of the fit, to score it on.
        fix: Parameters to leave as they are.
        bounds: As in `gamma 0.5 10`.
        priors: Log-normal, as a median and the standard deviation of the log: `gamma 1 0.5`.
    """
    check_output(out)
    check_number("holdout", holdout, 0, 0.9)
    corpus, models, _ = setup.load()
    names = {name.rstrip("_"): name for name in next(iter(models.values())).switches.fittable}
    for name in (*fix, *bounds, *priors):
        check_choice("parameter to fit", name, names)
        if name in fix and (name in bounds or name in priors):
            raise UserError(f"{name} is fixed, so its bounds or prior would have no effect")
    fit_one = partial(
        fit,
        free=[name for short, name in names.items() if short not in fix],
        bounds={names[name]: value for name, value in bounds.items()},
        priors={names[name]: value for name, value in priors.items()},
    )

    def whose(trial: Trial) -> str:
        return trial.subject if per_subject else POOLED

    scenes = sorted({trial.stimulus for trial in corpus.trials}, key=lambda name: zlib.crc32(name.encode()))
    held_out, fits = set(scenes[: int(holdout * len(scenes))]), {}
    groups = map_reduce((trial for trial in corpus.trials if trial.stimulus not in held_out), whose)
    with progress_bar() as bar:
        task = bar.add_task("fitting", total=len(groups))
        for who, trials in groups.items():
            fits[who] = fit_one(
                models[trials[0].subject],
                replace(corpus, trials=trials),
                progress=lambda n, bits: bar.update(task, note=f"{bits:.4f} bits on {n} scanpaths"),
            )
            bar.advance(task)
    save_fits(out, fits, per_subject, held_out)

    for who, fitted in fits.items():
        _print_fit(who, fitted)
    unseen = corpus.where(lambda trial: trial.stimulus in held_out and whose(trial) in fits)
    if unseen.trials:
        models = {trial.subject: fits[whose(trial)].model for trial in unseen.trials}
        _score(unseen, models, f"On {counted(len(held_out), 'held-out scene')}")
    elif holdout:
        console.print(f"Nothing was held out to score: --holdout {holdout} of {counted(len(scenes), 'scene')} is none.")
    console.print(f"Wrote {out}")


def simulate(setup: Flat, out: Path = Path("simulated.csv"), seed: int = 0) -> None:
    """Simulate a scanpath for each real one, from its first fixation and with its durations. Output is in degrees.

    Args:
        out: A new .csv.
        seed: For the draws.
    """
    check_scanpaths_output(out)
    check_integer("seed", seed, 0)
    corpus, models, origin = setup.load()
    with progress_bar() as bar:
        task = bar.add_task("simulating", total=len(corpus.trials))
        trials = evaluation.simulate(corpus, models, seed, partial(bar.advance, task))
    notes = {SCENE_NOTE: [corpus.grid.x, corpus.grid.y]}
    simulated = Scanpaths.from_trials(trials, units="deg", origin=origin, device="simulated by SceneWalk", notes=notes)
    write_scanpaths(simulated, out)
    console.print(f"Wrote {counted(len(trials), 'simulated scanpath')} to {out}")


def _score(corpus: Corpus, models: Mapping[str, SceneWalk], heading: str) -> evaluation.Bits:
    with progress_bar() as bar:
        bits = evaluation.score(corpus, models, partial(bar.advance, bar.add_task("scoring", total=len(corpus.trials))))
    mean = bits.model.mean()
    amount = f"{counted(len(bits.model), 'fixation')} in {counted(len(corpus.trials), 'scanpath')}"
    uniform, saliency = mean + 2 * np.log2(corpus.grid.size), mean - bits.saliency_alone.mean()
    console.print(f"{heading}: {amount}. Mean log2 likelihood {mean:.4f}.")
    console.print(f"Gain in bits: {uniform:.3f} over uniform, {saliency:.3f} over the saliency alone.")
    return bits


def _print_fit(who: str, fitted: Fitted) -> None:
    console.print(f"{who}: {'converged in' if fitted.converged else 'NOT converged after'} {fitted.evaluations} passes")
    for name, error in fitted.standard_errors.items():
        precision = "not pinned down" if error is None else f"± {error:.2g}"
        console.print(f"  {name.rstrip('_'):<20}{getattr(fitted.model.parameters, name):>10.4g}  {precision}")


def _draw(loaded: Loaded, trial: Trial, plot: Path | None, animation: Path | None) -> None:
    from maze_gaze_agents.scenewalk.plots import as_frame, maps_along, three_maps
    from maze_gaze_env.display.video import write_video

    along = list(maps_along(loaded.models[trial.subject], loaded.corpus.saliency(trial), trial.xy, trial.duration_s))
    figure = partial(three_maps, loaded.corpus.grid, y_up=loaded.y_up)
    if plot:
        with atomic(plot) as draft:
            figure(along[-1], trial.xy).savefig(draft)
    if animation:
        write_video((as_frame(figure(maps, trial.xy[:k])) for k, maps in enumerate(along, 1)), animation, fps=2)


def main(argv: list[str]) -> None:
    tyro.extras.subcommand_cli_from_dict(
        {"score": score, "fit": fit_, "simulate": simulate}, prog="maze-gaze scenewalk", args=argv
    )
