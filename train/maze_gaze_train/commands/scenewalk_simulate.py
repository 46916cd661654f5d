"""`maze-gaze scenewalk simulate`"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from maze_gaze_agents.scenewalk import evaluation
from maze_gaze_env.scanpaths import Scanpaths, write_scanpaths
from maze_gaze_env.scanpaths.storage import check_scanpaths_output
from maze_gaze_env.support.validation import between
from maze_gaze_env.support.words import counted
from maze_gaze_train.commands.scenewalk_setup import SCENE_NOTE, Setup
from maze_gaze_train.support.console import console, progress_bar


@dataclass(frozen=True)
class Simulate(Setup):
    """Simulate a scanpath for each real one, from its first fixation and with its durations. Output is in degrees."""

    out: Path = Path("simulated.csv")
    """A new .csv."""
    seed: Annotated[int, between(0)] = 0
    """For the draws."""

    def run(self) -> None:
        check_scanpaths_output(self.out)
        corpus, models, origin = self.load()
        with progress_bar() as bar:
            task = bar.add_task("simulating", total=len(corpus.trials))
            trials = evaluation.simulate(corpus, models, self.seed, partial(bar.advance, task))

        simulated = Scanpaths.from_trials(
            trials,
            units="deg",
            origin=origin,
            device="simulated by SceneWalk",
            notes={SCENE_NOTE: [corpus.grid.x, corpus.grid.y]},
        )
        write_scanpaths(simulated, self.out)
        console.print(f"Wrote {counted(len(trials), 'simulated scanpath')} to {self.out}")
