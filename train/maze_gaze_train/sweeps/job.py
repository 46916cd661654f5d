"""One run of a sweep. Each is a process of its own, so one that fails or is killed spares the others."""

import contextlib
import time
import traceback
from dataclasses import asdict, dataclass, replace
from typing import Any

from maze_gaze_agents.registry import Bundled
from maze_gaze_env.datasets.named import named_mazes
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import writing
from maze_gaze_train.benchmarking import benchmark
from maze_gaze_train.scoring.results import write_results
from maze_gaze_train.support.allocator import keep_freed_memory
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
            keep_freed_memory()
            try:
                self._score(self._train())
                return
            except (UserError, OSError) as error:  # these name their cause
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
        """Returns the name that `load_agent` takes."""
        recipe = self.run.recipe
        if not self.run.trains:
            return Bundled(recipe.name)
        from maze_gaze_train.training.runs import train  # it imports torch

        threads = self.threads if recipe.threads is None else min(self.threads, recipe.threads)
        return str(train(replace(recipe, threads=threads), self.run.folder, quiet=True))

    def _score(self, agent: str) -> None:
        recipe = self.run.recipe
        options = asdict(self.run.scoring)
        if options["mazes"] is not None:
            options["mazes"] = named_mazes(options["mazes"])
        report = benchmark(
            {recipe.name: agent},
            fovea=recipe.make_fovea(),
            network=recipe.code_read().get("network"),
            references=False,
            seed=0 if self.run.trains else recipe.seed,  # trained agents differ by their weights, and share their noise
            **options,
        )
        row = report.results.agents[recipe.name]
        if row.error is not None:
            raise UserError(row.error if row.traceback is None else row.traceback)
        write_results(report.results, self.run.results, overwrite=True)  # its weights may have been made again
