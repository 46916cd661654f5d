"""The paper's two metrics between all subjects and agents."""

import itertools

import numpy as np

from maze_gaze_env import Field
from maze_gaze_env.scanpaths.metrics import METRICS
from maze_gaze_train.results import Results, Row
from maze_gaze_train.scoring.columns import PAPER_METRICS

_MAZES = 50  # on which two agents are compared


def distance_matrices(results: Results) -> tuple[list[str], dict[str, np.ndarray]]:
    """Labels, and a matrix for each metric. NaN where there is no pair."""
    subjects = results.people.subjects if results.people else []
    agents = {name: row for name, row in results.agents.items() if row.runs}
    first, matrices = len(subjects), {}
    for metric in PAPER_METRICS:
        matrix = matrices[metric] = np.full((first + len(agents),) * 2, np.nan)
        if between := results.references.get("other people", Row()).by_subject.get(metric):
            matrix[:first, :first] = np.array(between, float)
        for i, row in enumerate(agents.values(), first):
            matrix[i, :first] = matrix[:first, i] = row.by_subject.get(metric, [])
        for (i, a), (j, b) in itertools.combinations_with_replacement(enumerate(agents.values(), first), 2):
            first_runs = [runs[0] for runs in a.runs[:_MAZES]]
            second_runs = [runs[1] for runs in b.runs[:_MAZES]]
            distances = METRICS[metric](first_runs, second_runs, Field(results.mazes.size))
            matrix[i, j] = matrix[j, i] = distances.mean()
    return [*subjects, *agents], matrices
