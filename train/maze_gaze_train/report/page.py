"""`report.html`, and its figures as files."""

from pathlib import Path

import numpy as np
import polars as pl

from maze_gaze_env import Maze
from maze_gaze_env.mazes.storage import maze_to_json
from maze_gaze_env.pages import render_page, svg
from maze_gaze_env.scanpaths.table_files import write_table
from maze_gaze_train.report.distances import distance_matrices
from maze_gaze_train.report.figures import behaviour_figure, matrix_figure, scanpath_figure
from maze_gaze_train.results import Results

_BROWSER_MAZES, _BROWSER_RUNS = 200, 2
_FIGURE_MAZES, _FIGURE_SUBJECTS, _FIGURE_AGENTS = 2, 2, 5


def write_report(results: Results, folder: Path) -> None:
    mazes = list(results.mazes[:_BROWSER_MAZES])
    agents = {name: row.runs for name, row in results.agents.items() if row.runs}
    subjects = _subjects(results, mazes)
    figures = {}
    if agents:
        labels, matrices = distance_matrices(results)
        shown = [*list(subjects.items())[:_FIGURE_SUBJECTS], *list(agents.items())[:_FIGURE_AGENTS]]
        columns = {name: [own[0] if own else None for own in runs[:_FIGURE_MAZES]] for name, runs in shown}
        figures = {
            "scanpaths": svg(scanpath_figure(mazes[:_FIGURE_MAZES], columns)),
            "distances": svg(matrix_figure(labels, matrices)),
            "behaviour": svg(behaviour_figure(results["behaviour"], "other people", results.mazes.size)),
        }
        pairs = [
            {"metric": metric, "a": labels[i], "b": labels[j], "distance": matrix[i, j]}
            for metric, matrix in matrices.items()
            for i, j in zip(*np.nonzero(np.isfinite(matrix)), strict=True)
        ]
        write_table(pl.DataFrame(pairs), folder / "distances.csv")
    for name, image in figures.items():
        (folder / f"{name}.svg").write_bytes(image)

    lookers = [
        {"name": name, "person": group is subjects, "runs": [_rounded(own) for own in runs[:_BROWSER_MAZES]]}
        for group in (subjects, agents)
        for name, runs in group.items()
    ]
    browser = {"mazes": [maze_to_json(maze) for maze in mazes], "lookers": lookers}
    page = render_page(Path(__file__).with_name("report.html"), results=results, figures=figures, browser=browser)
    (folder / "report.html").write_text(page, encoding="utf-8")


def _subjects(results: Results, mazes: list[Maze]) -> dict[str, list[list[np.ndarray]]]:
    """Each subject's scanpaths [maze][showing]."""
    if not results.people:
        return {}
    numbers = {maze: i for i, maze in enumerate(mazes)}
    subjects: dict[str, list[list[np.ndarray]]] = {name: [[] for _ in mazes] for name in results.people.subjects}
    for showing in results.people.showings:
        if showing.maze in numbers:
            subjects[showing.trial.subject][numbers[showing.maze]].append(showing.trial.xy)
    return subjects


def _rounded(scanpaths: list[np.ndarray]) -> list[list]:
    return [xy.round(1).tolist() for xy in scanpaths[:_BROWSER_RUNS]]
