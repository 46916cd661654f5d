"""The two tidy tables that every score is a function of. Each has one row a fixation.

Subjects and mazes go by number: their places in the people's `subjects`, and in the benchmark's mazes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from maze_gaze_env import Field, MazeSet
from maze_gaze_env.datasets import Humans
from maze_gaze_env.scanpaths.cleaning import kept
from maze_gaze_env.task.field import EXIT_RADIUS
from maze_gaze_train.rollout import Episodes


@dataclass(frozen=True, eq=False)
class Fixations:
    """Where a model or people looked, trial after trial.

    The columns are `trial`, `subject` (null for a model), `maze`, `index`, `x`, `y`, `kept` (by cleaning), `on_exit`
    and `ball_error` (null without a ball).
    """

    table: pl.DataFrame

    @classmethod
    def of_scanpaths(
        cls, scanpaths: list[np.ndarray], maze: np.ndarray, mazes: MazeSet, subject: np.ndarray | None = None
    ) -> "Fixations":
        """`maze` and `subject` give each scanpath's."""
        exits = mazes.paths[maze, -1]
        lengths = np.array([len(xy) for xy in scanpaths])
        starts = lengths.cumsum() - lengths
        trial = np.arange(len(scanpaths)).repeat(lengths)
        xy = np.concatenate(scanpaths, dtype=float)

        is_kept = np.zeros(len(xy), bool)
        for start, scanpath, end in zip(starts, scanpaths, exits, strict=True):
            is_kept[start + np.array(kept(scanpath, end))] = True

        columns = {
            "trial": trial,
            "subject": None if subject is None else subject[trial],
            "maze": maze[trial],
            "index": np.arange(len(xy)) - starts[trial],
            "x": xy[:, 0],
            "y": xy[:, 1],
            "kept": is_kept,
            "on_exit": np.linalg.norm(xy - exits[trial], axis=1) <= EXIT_RADIUS,
            "ball_error": None,
        }
        return cls(pl.DataFrame(columns, schema_overrides={"subject": pl.Int64, "ball_error": pl.Float64}))

    @classmethod
    def of_episodes(cls, episodes: Episodes, maze: np.ndarray, mazes: MazeSet) -> "Fixations":
        table = cls.of_scanpaths(list(episodes.gaze), maze, mazes).table
        if episodes.ball_errors is None:
            return cls(table)
        errors = np.pad(episodes.ball_errors, [(0, 0), (1, 0)], constant_values=np.nan)  # none on the entrance
        return cls(table.with_columns(pl.Series("ball_error", errors.ravel(), nan_to_null=True)))

    @classmethod
    def of_people(cls, people: Humans) -> "Fixations":
        subject, maze = people.places
        scanpaths = [maze_trial.recorded.xy for maze_trial in people.maze_trials]
        return cls.of_scanpaths(scanpaths, maze, MazeSet.of(people.mazes), subject)

    def per_trial(self, value: pl.Expr) -> pl.DataFrame:
        """`subject`, `maze` and the aggregate `value`, for each trial."""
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


def predictions_table(predicted: Humans, people: Humans, bits: list[np.ndarray]) -> pl.DataFrame:
    """How well each fixation but a trial's first was predicted: `subject`, `maze`, `index` and `bits`.

    `predicted` are some of the `people`'s trials, and `bits` has an array for each. It is null outside the field.
    """
    subject_numbers = {subject: number for number, subject in enumerate(people.subjects)}
    maze_numbers = {maze: number for number, maze in enumerate(people.mazes)}
    counts = [len(own) for own in bits]
    columns = {
        "subject": np.repeat(
            [subject_numbers[maze_trial.trial.subject] for maze_trial in predicted.maze_trials], counts
        ),
        "maze": np.repeat([maze_numbers[maze_trial.maze] for maze_trial in predicted.maze_trials], counts),
        "index": np.concatenate([np.arange(1, count + 1) for count in counts]),
        "bits": np.concatenate(bits),
    }
    return pl.DataFrame(columns, nan_to_null=True)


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
