"""One run of a sweep. Each is a process of its own, so one that fails or is killed spares the others."""

import contextlib
import time
import traceback
from dataclasses import dataclass, replace
from typing import Any

from maze_gaze_agents.registry import Bundled
from maze_gaze_env import generate_mazes
from maze_gaze_env.files import write_document, writing
from maze_gaze_train.benchmarking import benchmark
from maze_gaze_train.results import VERSION
from maze_gaze_train.sweeps.plan import Run

# Libraries read these as they load, so they are set before a job's process starts.
THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "TORCHINDUCTOR_COMPILE_THREADS",
)


class RunFailed(Exception):
    """The run's log says why."""


@dataclass
class Job:
    """Train, from the checkpoint if there is one, then score."""

    run: Run
    threads: int

    def __call__(self) -> None:
        """A failure is explained in the run's log, and then raised, so that the process does not exit with 0."""
        with (
            writing(self.run.log),
            self.run.log.open("a", buffering=1, encoding="utf-8") as log,
            contextlib.redirect_stdout(log),
            contextlib.redirect_stderr(log),
        ):
            print(time.strftime("%Y-%m-%d %H:%M:%S"), "starting", self.run.point)
            try:
                self._score(self._train())
                return
            except (ValueError, OSError) as error:  # these name their cause
                print(error)
            except KeyboardInterrupt:
                print("interrupted")
            except Exception:
                traceback.print_exc()
        raise RunFailed(f"see {self.run.log}")

    def checkpoint(self) -> Any:
        """submitit calls this when Slurm pre-empts the job or its time runs out, and requeues what it returns."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)

    def _train(self) -> str:
        """The name that `load_agent` takes."""
        recipe = self.run.recipe
        if not self.run.trains:
            return Bundled(recipe.name)
        from maze_gaze_train.runs import train

        threads = min(self.threads, recipe.threads or self.threads)
        return str(train(replace(recipe, threads=threads), self.run.folder, quiet=True))

    def _score(self, agent: str) -> None:
        run, recipe = self.run, self.run.recipe
        own_mazes = not run.scoring.humans and recipe.size != 20
        results = benchmark(
            {recipe.name: agent},
            fovea=recipe.eye,
            mazes=generate_mazes(200, seed=2**41, size=recipe.size) if own_mazes else None,
            references=False,
            seed=0 if run.trains else recipe.seed,  # trained agents differ by their weights, and share their noise
            **vars(run.scoring),
        )
        if error := results.agents[recipe.name].error:
            raise ValueError(error)
        write_document(run.results, "results", VERSION, results, overwrite=True)  # its weights may have been made again
