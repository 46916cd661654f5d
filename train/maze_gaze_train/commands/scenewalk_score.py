"""`maze-gaze scenewalk score`"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import polars as pl

from maze_gaze_agents.scenewalk import Corpus, SceneWalk, evaluation
from maze_gaze_env.scanpaths import Scanpaths, Trial
from maze_gaze_env.scanpaths.table_files import write_table
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import atomic, check_output
from maze_gaze_env.support.validation import between, check_choice, check_integer
from maze_gaze_env.support.words import counted
from maze_gaze_train.commands.scenewalk_setup import Loaded, Setup
from maze_gaze_train.support.console import console, progress_bar

_PLOT_ENDINGS = [".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps"]
_FIXATIONS_A_SECOND = 2  # in an animation


@dataclass(frozen=True)
class Score(Setup):
    """The likelihood of each fixation, given those before it."""

    out: Path | None = None
    """A new .csv, for each fixation's log₂ likelihood."""
    plot: Path | None = None
    """A new .png or .svg, for the three maps at the end of one scanpath."""
    animation: Path | None = None
    """A new .gif or .mp4, for the three maps along that scanpath."""
    show: Annotated[int, between(0)] | None = None
    """Which scanpath that is, from 0. By default, the first."""

    def run(self) -> None:
        self._check_outputs()
        loaded = self.load()
        shown = self._trial_to_show(loaded.corpus)
        bits = score_and_print(loaded.corpus, loaded.models, "Scored")
        if self.out is not None:
            write_table(_as_table(loaded.corpus, bits), self.out)
        if self._draws:
            self._draw(loaded, shown)

    @property
    def _draws(self) -> bool:
        return self.plot is not None or self.animation is not None

    def _check_outputs(self) -> None:
        for path in (self.out, self.plot, self.animation):
            if path is not None:
                check_output(path)
        if self.plot is not None:
            check_choice("ending for --plot", self.plot.suffix.lower(), _PLOT_ENDINGS)
        if self.animation is not None:
            from maze_gaze_env.display.video import check_video_name

            check_video_name(self.animation)
        if self.show is not None and not self._draws:
            raise UserError("--show chooses the scanpath for --plot or --animation: give one, or leave it out")

    def _trial_to_show(self, corpus: Corpus) -> Trial:
        if self.show is None:
            return corpus.trials[0]
        check_integer("show", self.show, 0, len(corpus.trials) - 1)
        return corpus.trials[self.show]

    def _draw(self, loaded: Loaded, trial: Trial) -> None:
        from maze_gaze_agents.scenewalk.plots import as_frame, maps_along, three_maps
        from maze_gaze_env.display.video import write_video

        model = loaded.models[trial.subject]
        after_each = list(maps_along(model, loaded.corpus.saliency(trial), trial.xy, trial.duration_s))
        figure_of = partial(three_maps, model.grid, y_up=loaded.y_up)
        if self.plot is not None:
            with atomic(self.plot) as draft:
                figure_of(after_each[-1], trial.xy).savefig(draft)
        if self.animation is not None:
            figures = (figure_of(maps, trial.xy[:count]) for count, maps in enumerate(after_each, start=1))
            write_video(map(as_frame, figures), self.animation, fps=_FIXATIONS_A_SECOND)


def score_and_print(corpus: Corpus, models: Mapping[str, SceneWalk], heading: str) -> evaluation.Bits:
    with progress_bar() as bar:
        task = bar.add_task("scoring", total=len(corpus.trials))
        bits = evaluation.score(corpus, models, partial(bar.advance, task))

    mean = bits.model.mean()
    over_uniform = mean - np.log2(1 / corpus.grid.size**2)
    over_saliency = mean - bits.saliency_alone.mean()
    amount = f"{counted(len(bits.model), 'fixation')} in {counted(len(corpus.trials), 'scanpath')}"
    console.print(f"{heading}: {amount}. Mean log2 likelihood {mean:.4f}.")
    console.print(f"Gain in bits: {over_uniform:.3f} over uniform, {over_saliency:.3f} over the saliency alone.")
    return bits


def _as_table(corpus: Corpus, bits: evaluation.Bits) -> pl.DataFrame:
    fixations = Scanpaths.from_trials(corpus.trials).fixations
    scored = fixations.filter(pl.col("index") > 0).select("subject", "trial", "stimulus", "index")
    return scored.with_columns(log2_likelihood=bits.model, log2_saliency_alone=bits.saliency_alone)
