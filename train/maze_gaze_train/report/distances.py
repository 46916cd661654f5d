"""The paper's two metrics between all subjects and agents."""

import itertools
from typing import NamedTuple

import numpy as np
import polars as pl

from maze_gaze_env import Field
from maze_gaze_env.scanpaths.metrics import METRICS
from maze_gaze_train.scoring.results import OTHER_PEOPLE, Results, Row
from maze_gaze_train.scoring.scores import PAPER_METRICS

_MAZES = 50  # on which two agents are compared


class Distances(NamedTuple):
    labels: list[str]  # subjects, then agents
    matrices: dict[str, np.ndarray]  # by metric. NaN where there is no pair

    def table(self) -> pl.DataFrame:
        rows = [
            {"metric": metric, "a": self.labels[a], "b": self.labels[b], "distance": matrix[a, b]}
            for metric, matrix in self.matrices.items()
            for a, b in np.argwhere(np.isfinite(matrix))
        ]
        return pl.DataFrame(rows)


def distances(results: Results) -> Distances:
    subjects = [] if results.people_data is None else results.people_data.subjects
    agents = {name: row for name, row in results.agents.items() if row.error is None}
    matrices = {metric: _matrix(metric, results, len(subjects), list(agents.values())) for metric in PAPER_METRICS}
    return Distances([*subjects, *agents], matrices)


def _matrix(metric: str, results: Results, subjects: int, agents: list[Row]) -> np.ndarray:
    between_people = _by_subject(results.references.get(OTHER_PEOPLE, Row()), metric, (subjects, subjects))
    to_people = np.array([_by_subject(row, metric, (subjects,)) for row in agents])

    between_agents = np.empty((len(agents), len(agents)))
    field = Field(results.mazes.size)
    for a, b in itertools.combinations_with_replacement(range(len(agents)), 2):
        # Different runs, or an agent would be at no distance from itself.
        distance = METRICS[metric](_nth_runs(agents[a], 0), _nth_runs(agents[b], 1), field).mean()
        between_agents[a, b] = between_agents[b, a] = distance
    return np.block([[between_people, to_people.T], [to_people, between_agents]])


def _by_subject(row: Row, metric: str, shape: tuple[int, ...]) -> np.ndarray:
    """The means for each subject, or for each pair of them. NaN where there is no value."""
    found = np.full(shape, np.nan)
    if metric not in row.values:
        return found
    (values,) = row.values[metric].terms
    keys = ["subject"]
    if "partner" in values:
        keys.append("partner")
        values = pl.concat([values, values.rename({"subject": "partner", "partner": "subject"})], how="diagonal")
    means = values.group_by(keys).agg(pl.col("value").mean())
    found[tuple(means[key].to_numpy() for key in keys)] = means["value"].to_numpy()
    return found


def _nth_runs(row: Row, n: int) -> list[np.ndarray]:
    assert row.fixations is not None
    return [row.fixations.scanpaths[runs[n]] for runs in row.fixations.trials_by_maze[:_MAZES]]
