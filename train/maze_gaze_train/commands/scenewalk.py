"""`maze-gaze scenewalk score|fit|simulate`"""

import zlib
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import polars as pl
import tyro

from maze_gaze_agents.scenewalk import Corpus, SceneWalk, fit
from maze_gaze_env.checks import check_choice, check_number
from maze_gaze_env.files import atomic, refuse_existing, write_document
from maze_gaze_env.scanpaths import Scanpaths, write_scanpaths
from maze_gaze_env.scanpaths.storage import refuse_existing_scanpaths
from maze_gaze_env.scanpaths.tables import write_table
from maze_gaze_train.commands.scenewalk_setup import VERSION, Setup
from maze_gaze_train.console import console, progress_bar

_TRIALS_A_TICK = 64


Flat = Annotated[Setup, tyro.conf.arg(name="")]


def score(
    setup: Flat, out: Path | None = None, plot: Path | None = None, animation: Path | None = None, show: int = 0
) -> None:
    """The likelihood of each fixation, given those before it.

    Args:
        out: A new .csv, for each fixation's log₂ likelihood.
        plot: A new .png or .svg, for the three maps at the end of one scanpath.
        animation: A new .gif or .mp4, for the three maps along that scanpath.
        show: Which scanpath that is, from 0.
    """
    for path in filter(None, (out, plot, animation)):
        refuse_existing(path)
    corpus, models, y_up = setup.load()
    check_number("show", show, 0, len(corpus.trials) - 1)
    table = _score(corpus, models, "Scored")
    if out:
        write_table(table, out)
    if plot or animation:
        from maze_gaze_agents.scenewalk.plots import as_frame, figures_along
        from maze_gaze_env.video import write_video

        trial = corpus.trials[show]
        along = models[trial.subject], corpus.saliency(trial), trial.xy, trial.duration_s, y_up
        if plot:
            with atomic(plot) as draft:
                deque(figures_along(*along), 1)[0].savefig(draft)
        if animation:
            write_video(map(as_frame, figures_along(*along)), animation, fps=2)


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
    refuse_existing(out)
    check_number("holdout", holdout, 0, 0.9)
    corpus, models, _ = setup.load()
    scenes = sorted({trial.stimulus for trial in corpus.trials}, key=lambda name: zlib.crc32(name.encode()))
    held_out = set(scenes[: int(holdout * len(scenes))])
    fitting, switches = (
        corpus.where(lambda trial: trial.stimulus not in held_out),
        next(iter(models.values())).switches,
    )
    names = {name.rstrip("_"): name for name in switches.fittable}
    for name in (*fix, *bounds, *priors):
        check_choice("parameter to fit", name, names)
    options: dict[str, Any] = {
        "free": [name for short, name in names.items() if short not in fix],
        "bounds": {names[name]: value for name, value in bounds.items()},
        "priors": {names[name]: value for name, value in priors.items()},
    }
    groups, fits = defaultdict(list), {}
    for trial in fitting.trials:
        groups[trial.subject if per_subject else "pooled"].append(trial)
    with progress_bar() as bar:
        task = bar.add_task("fitting", total=len(groups))
        options["progress"] = lambda n, bits: bar.update(task, note=f"{bits:.4f} bits on {n} scanpaths")
        for who, trials in groups.items():
            fits[who] = fit(models[trials[0].subject], replace(corpus, trials=trials), **options)
            bar.advance(task)

    records = {}
    for who, fitted in fits.items():
        errors = {name.rstrip("_"): error for name, error in fitted.standard_errors.items()}
        values = fitted.model.parameters.to_json()
        records[who] = {
            "parameters": values,
            "standard_errors": errors,
            "log2_likelihood": fitted.log2_likelihood,
            "converged": fitted.converged,
        }
        console.print(
            f"{who}: {'converged in' if fitted.converged else 'NOT converged after'} {fitted.evaluations} passes"
        )
        for name, error in errors.items():
            console.print(
                f"  {name:<20}{values[name]:>10.4g}  {'not pinned down' if error is None else f'± {error:.2g}'}"
            )
    content = {"switches": asdict(switches), "per_subject": per_subject, "held_out": sorted(held_out), "fits": records}
    write_document(out, "scenewalk", VERSION, content)
    models = {subject: fits[who].model for subject in models if (who := subject if per_subject else "pooled") in fits}
    if (unseen := corpus.where(lambda trial: trial.stimulus in held_out and trial.subject in models)).trials:
        _score(unseen, models, f"On {len(held_out)} held-out scenes")
    console.print(f"Wrote {out}")


def simulate(setup: Flat, out: Path = Path("simulated.csv"), seed: int = 0) -> None:
    """Simulate a scanpath for each real one, from its first fixation and with its durations. Output is in degrees.

    Args:
        out: A new .csv.
        seed: For the draws.
    """
    refuse_existing_scanpaths(out)
    corpus, models, _ = setup.load()
    rng, trials = np.random.default_rng(seed), []
    with progress_bar() as bar:
        for trial in bar.track(corpus.trials, description="simulating"):
            xy = models[trial.subject].simulate(corpus.saliency(trial), trial.xy[0], trial.duration_s, rng)[0]
            trials.append(trial._replace(xy=xy))
    write_scanpaths(Scanpaths.from_trials(trials, units="deg", origin="unknown", device="simulated by SceneWalk"), out)
    console.print(f"Wrote {len(trials):,} simulated scanpaths to {out}")


def _score(corpus: Corpus, models: Mapping[str, SceneWalk], heading: str) -> pl.DataFrame:
    """Print the mean likelihood and its gain over the saliency alone, and return each fixation's."""
    bits: dict[int, np.ndarray] = {}
    with progress_bar() as bar:
        task = bar.add_task("scoring", total=len(corpus.trials))
        for model in set(models.values()):
            own = [i for i, trial in enumerate(corpus.trials) if models.get(trial.subject) == model]
            for rows in (own[i : i + _TRIALS_A_TICK] for i in range(0, len(own), _TRIALS_A_TICK)):
                bits.update(
                    zip(
                        rows,
                        model.log_likelihoods(*replace(corpus, trials=[corpus.trials[i] for i in rows]).arguments),
                        strict=True,
                    )
                )
                bar.advance(task, len(rows))
    ordered = np.concatenate([bits[i] for i in range(len(bits))])
    table = (
        Scanpaths.from_trials(corpus.trials)
        .fixations.filter(pl.col("index") > 0)
        .select("subject", "trial", "stimulus", "index")
    )
    alone = corpus.saliency_alone()
    console.print(
        f"{heading}: {len(ordered):,} fixations in {len(bits):,} scanpaths. Mean log2 likelihood {ordered.mean():.4f}."
    )
    uniform, saliency = ordered.mean() + 2 * np.log2(corpus.grid.size), (ordered - alone).mean()
    console.print(f"Gain in bits: {uniform:.3f} over uniform, {saliency:.3f} over the saliency alone.")
    return table.with_columns(log2_likelihood=ordered, log2_saliency_alone=alone)


def main(argv: list[str]) -> None:
    tyro.extras.subcommand_cli_from_dict(
        {"score": score, "fit": fit_, "simulate": simulate}, prog="maze-gaze scenewalk", args=argv
    )
