"""`report.html`, and its figures as files."""

from pathlib import Path

import numpy as np

from maze_gaze_env.display.figures import scanpath_figure
from maze_gaze_env.mazes.storage import maze_to_json
from maze_gaze_env.scanpaths.table_files import write_table
from maze_gaze_env.support.pages import render_page, svg
from maze_gaze_train.report import words
from maze_gaze_train.report.distances import distances
from maze_gaze_train.report.figures import behaviour_figure, matrix_figure
from maze_gaze_train.scoring.results import Results
from maze_gaze_train.scoring.scores import SCORES

_BROWSER_MAZES = 200
_BROWSER_TRIALS = 2
_FIGURE_MAZES = 2
_FIGURE_SUBJECTS = 2
_FIGURE_AGENTS = 5

Samples = dict[str, list[list[np.ndarray]]]  # a few scanpaths, [subject or agent][maze][trial]


def write_page(results: Results, folder: Path) -> None:
    subjects = _subjects_samples(results)
    agents = _agents_samples(results)
    figures = {}
    if agents:
        between_all = distances(results)
        write_table(between_all.table(), folder / "distances.csv")
        behaviour = {name: row.behaviour for name, row in results.rows if row.behaviour is not None}
        figures = {
            "scanpaths": svg(scanpath_figure(results.mazes[:_FIGURE_MAZES], _figure_columns(subjects, agents))),
            "distances": svg(matrix_figure(between_all)),
            "behaviour": svg(behaviour_figure(behaviour, results.mazes.size)),
        }
    for name, image in figures.items():
        (folder / f"{name}.svg").write_bytes(image)

    browser = {
        "mazes": [maze_to_json(maze) for maze in results.mazes[:_BROWSER_MAZES]],
        "viewers": _browser_entries(subjects, is_person=True) + _browser_entries(agents, is_person=False),
    }
    page = render_page(
        Path(__file__).with_name("report.html"),
        results=results,
        content=results.to_json(),
        scores={name: SCORES[name] for name in results.score_names},
        columns={name: [score.heading, score.higher_is_better, score.digits] for name, score in SCORES.items()},
        words=words,
        figures=figures,
        browser=browser,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _subjects_samples(results: Results) -> Samples:
    if results.people is None or results.people_data is None:
        return {}
    people = results.people
    samples = {}
    for number, subject in enumerate(results.people_data.subjects):
        own = [trials[people.subject[trials] == number] for trials in people.trials_by_maze[:_BROWSER_MAZES]]
        samples[subject] = [people.scanpaths_of(trials[:_BROWSER_TRIALS]) for trials in own]
    return samples


def _agents_samples(results: Results) -> Samples:
    samples = {}
    for name, row in results.agents.items():
        if row.fixations is not None:
            own = row.fixations.trials_by_maze[:_BROWSER_MAZES]
            samples[name] = [row.fixations.scanpaths_of(runs[:_BROWSER_TRIALS]) for runs in own]
    return samples


def _figure_columns(subjects: Samples, agents: Samples) -> dict[str, list[np.ndarray | None]]:
    shown = list(subjects.items())[:_FIGURE_SUBJECTS] + list(agents.items())[:_FIGURE_AGENTS]
    return {name: [trials[0] if trials else None for trials in own[:_FIGURE_MAZES]] for name, own in shown}


def _browser_entries(samples: Samples, is_person: bool) -> list[dict[str, object]]:
    entries: list[dict[str, object]] = []
    for name, own in samples.items():
        rounded = [[xy.round(1).tolist() for xy in trials] for trials in own]
        entries.append({"name": name, "person": is_person, "runs": rounded})
    return entries
