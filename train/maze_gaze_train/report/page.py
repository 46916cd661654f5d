"""`report.html`, and its figures as files."""

from pathlib import Path

from matplotlib.figure import Figure

from maze_gaze_env import Field
from maze_gaze_env.display.figures import scanpath_figure
from maze_gaze_env.scanpaths.table_files import write_table
from maze_gaze_env.support.pages import render_page, svg
from maze_gaze_train.report import figures, words
from maze_gaze_train.report.browser import browser_data
from maze_gaze_train.report.distances import distances
from maze_gaze_train.report.findings import finding
from maze_gaze_train.report.leaderboard import boards
from maze_gaze_train.scoring.results import OTHER_PEOPLE, Results
from maze_gaze_train.scoring.scores import SCORES
from maze_gaze_train.scoring.signatures import SIGNATURES

_FIGURE_MAZES = 2
_FIGURE_SUBJECTS = 2
_FIGURE_AGENTS = 5


def write_page(results: Results, folder: Path) -> None:
    browser = browser_data(results)
    described = {name: row for name, row in results.rows if row.behaviour is not None}
    if OTHER_PEOPLE in described:
        described = {OTHER_PEOPLE: described.pop(OTHER_PEOPLE), **described}
    with_curves = figures.with_curves(described)

    panels = {}
    matrices = {}
    if browser["agents"]:
        between_all = distances(results)
        write_table(between_all.table(), folder / "distances.csv")
        (folder / "scanpaths.svg").write_bytes(svg(_scanpaths(results)))
        (folder / "behaviour.svg").write_bytes(svg(figures.behaviour_figure(with_curves, results.mazes.size)))
        (folder / "distances.svg").write_bytes(svg(figures.matrix_figure(between_all)))
        panels = {title: svg(panel) for title, panel in figures.panels(with_curves, results.mazes.size).items()}
        matrices = {"distances": (folder / "distances.svg").read_bytes()}

    content = results.to_json()
    measured = {name for row in described.values() for name in row.signatures}
    columns = {
        name: {"heading": score.heading, "higherIsBetter": score.higher_is_better, "digits": score.digits}
        for name, score in SCORES.items()
        if name in results.score_names
    }
    page = render_page(
        Path(__file__).with_name("page_parts") / "report.html",
        results=results,
        content=content,
        field=Field(results.mazes.size),
        boards=boards(results),
        finding=finding,
        words=words,
        described=described,
        signatures={name: signature for name, signature in SIGNATURES.items() if name in measured},
        curves=with_curves,
        panels=panels,
        matrices=matrices,
        data=browser | {"differences": content["differences"], "columns": columns, "order": list(columns)},
        colours=figures.COLOURS,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _scanpaths(results: Results) -> Figure:
    """The paper's Figure 2."""
    columns = {}
    people = results.people
    if people is not None and results.humans is not None:
        for number, subject in enumerate(results.humans.subjects[:_FIGURE_SUBJECTS]):
            own = [trials[people.subject[trials] == number] for trials in people.trials_by_maze[:_FIGURE_MAZES]]
            columns[subject] = [people.scanpaths[trials[0]] if len(trials) else None for trials in own]
    for name, row in list(results.agents.items())[:_FIGURE_AGENTS]:
        if row.fixations is not None:
            columns[name] = [row.fixations.scanpaths[runs[0]] for runs in row.fixations.trials_by_maze[:_FIGURE_MAZES]]
    return scanpath_figure(results.mazes[:_FIGURE_MAZES], columns)
