"""The two tidy tables that every score is a function of. Each has one row a fixation.

Subjects and mazes go by number: their places in the people's `subjects`, and in the benchmark's mazes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from maze_gaze_env import Field, MazeSet
from maze_gaze_env.datasets import Humans
from maze_gaze_env.scanpaths.cleaning import kept, merged_durations
from maze_gaze_env.task.field import EXIT_RADIUS
from maze_gaze_train.rollout import Episodes


@dataclass(frozen=True, eq=False)
class Fixations:
    """Where a model or people looked, trial after trial.

    The columns are `trial`, `subject` (null for a model), `maze`, `index`, `x`, `y`, `kept` (by cleaning), `on_exit`,
    `duration_s` (after cleaning, and null if unknown) and `ball_error` (null without a ball).
    """

    table: pl.DataFrame

    @classmethod
    def of_scanpaths(
        cls,
        scanpaths: list[np.ndarray],
        maze: np.ndarray,
        mazes: MazeSet,
        subject: np.ndarray | None = None,
        seconds: list[np.ndarray] | None = None,
    ) -> Fixations:
        """`maze`, `subject` and `seconds` give each scanpath's."""
        exits = mazes.paths[maze, -1]
        lengths = np.array([len(xy) for xy in scanpaths])
        starts = lengths.cumsum() - lengths
        trial = np.arange(len(scanpaths)).repeat(lengths)
        xy = np.concatenate(scanpaths, dtype=float)

        is_kept = np.zeros(len(xy), bool)
        durations = np.full(len(xy), np.nan)
        for number, scanpath in enumerate(scanpaths):
            staying = kept(scanpath, exits[number])
            rows = starts[number] + np.array(staying)
            is_kept[rows] = True
            if seconds is not None:
                durations[rows] = merged_durations(scanpath, seconds[number], staying)

        columns = {
            "trial": trial,
            "subject": None if subject is None else subject[trial],
            "maze": maze[trial],
            "index": np.arange(len(xy)) - starts[trial],
            "x": xy[:, 0],
            "y": xy[:, 1],
            "kept": is_kept,
            "on_exit": np.linalg.norm(xy - exits[trial], axis=1) <= EXIT_RADIUS,
            "duration_s": pl.Series(durations, nan_to_null=True),
            "ball_error": None,
        }
        return cls(pl.DataFrame(columns, schema_overrides={"subject": pl.Int64, "ball_error": pl.Float64}))

    @classmethod
    def of_episodes(cls, episodes: Episodes, maze: np.ndarray, mazes: MazeSet) -> Fixations:
        table = cls.of_scanpaths(list(episodes.gaze), maze, mazes).table
        if episodes.ball_errors is None:
            return cls(table)
        errors = np.pad(episodes.ball_errors, [(0, 0), (1, 0)], constant_values=np.nan)  # none on the entrance
        return cls(table.with_columns(pl.Series("ball_error", errors.ravel(), nan_to_null=True)))

    @classmethod
    def of_people(cls, people: Humans) -> Fixations:
        subject, maze = people.places
        scanpaths = [maze_trial.recorded.xy for maze_trial in people.maze_trials]
        seconds = [maze_trial.recorded.duration_s for maze_trial in people.maze_trials]
        return cls.of_scanpaths(scanpaths, maze, MazeSet.of(people.mazes), subject, seconds)

    @property
    def has_durations(self) -> bool:
        return self.table["duration_s"].is_not_null().any()

    def per_trial(self, value: pl.Expr) -> pl.DataFrame:
        """`trial`, `subject`, `maze` and the aggregate `value`, for each trial."""
        return self.table.group_by("trial", maintain_order=True).agg(pl.col("subject", "maze").first(), value=value)

    @cached_property
    def scanpaths(self) -> list[np.ndarray]:
        """Each trial's, cleaned."""
        cleaned = self.table.filter("kept")
        first_rows = np.flatnonzero(cleaned["index"].to_numpy() == 0)
        return np.split(cleaned.select("x", "y").to_numpy(order="c"), first_rows[1:])

    @cached_property
    def subject(self) -> np.ndarray:
        """Each trial's."""
        return self.table.filter(index=0)["subject"].to_numpy()

    @cached_property
    def maze(self) -> np.ndarray:
        """Each trial's."""
        return self.table.filter(index=0)["maze"].to_numpy()

    @cached_property
    def trials_by_maze(self) -> list[np.ndarray]:
        order = np.argsort(self.maze, kind="stable")
        return np.split(order, np.bincount(self.maze).cumsum()[:-1])

    def scanpaths_of(self, trials: np.ndarray) -> list[np.ndarray]:
        return [self.scanpaths[trial] for trial in trials.tolist()]


@dataclass(frozen=True)
class Tables:
    """What one row of the leaderboard is scored from."""

    mazes: MazeSet
    fixations: Fixations
    """The row's own."""
    people: Fixations | None = None
    predictions: pl.DataFrame | None = None
    own_repeats: bool = False
    """In a row of people: compare each with herself, and not with the others."""

    @property
    def field(self) -> Field:
        return Field(self.mazes.size)

    @property
    def is_people(self) -> bool:
        return self.fixations is self.people
