"""The leaderboard's two tables, likeness and task, and how a terminal shows them."""

from typing import NamedTuple

from rich import box
from rich.console import Group
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from maze_gaze_train.report import words
from maze_gaze_train.scoring.results import Results, Row, ranked
from maze_gaze_train.scoring.score import Kind, Score
from maze_gaze_train.scoring.scores import SCORES


class Board(NamedTuple):
    """Its rows are in the order of its first score."""

    name: str
    title: str
    scores: list[Score]
    agents: dict[str, Row]
    references: dict[str, Row]

    def leaders(self, score: Score) -> list[str]:
        """The best agent, and those that are not reliably worse."""
        scored = {name: row for name, row in ranked(self.agents, [score.name]).items() if score.name in row.scores}
        best = next(iter(scored.values()), Row())
        return [name for name, row in scored.items() if not best.is_reliably_better(row, score)]


def boards(results: Results) -> list[Board]:
    """Those that have a score. With none at all, the task's, for the agents that failed."""
    scores = [SCORES[name] for name in results.score_names]
    of_the_task = [score for score in scores if score.kind is Kind.TASK]
    of_likeness = [score for score in scores if score.kind is not Kind.TASK]
    likeness = _board("likeness", "Likeness to people", of_likeness, results)
    task = _board("task", "The task", of_the_task, results)
    return [likeness, task] if likeness.scores else [task]


def _board(name: str, title: str, scores: list[Score], results: Results) -> Board:
    names = [score.name for score in scores]
    references = {name: row for name, row in results.references.items() if row.scores.keys() & names}
    return Board(name, title, scores, ranked(results.agents, names), references)


def leaderboard(results: Results) -> Group:
    failures = [f"{name} failed: {row.error}" for name, row in results.rows if row.error is not None]
    notes = "\n".join(words.footnotes(results) + failures)
    tables = [Padding(_table(board), (1, 0, 0, 0), expand=False) for board in boards(results)]
    return Group(Text(words.summary(results)), *tables, Text(f"\n{notes}" if notes else "", style="dim"))


def _table(board: Board) -> Table:
    is_likeness = board.name == "likeness"
    table = Table(box=box.SIMPLE_HEAD, padding=0, show_edge=False)
    table.add_column(board.title, overflow="fold")
    for score in board.scores:
        arrow = "↑" if score.higher_is_better else "↓"
        table.add_column(score.heading + arrow, justify="right", no_wrap=True)
    if is_likeness:
        table.add_column("fitted", justify="right", no_wrap=True)

    for section in (board.agents, board.references):
        for name, row in section.items():
            marks = words.symbols(row, board.name) if row.error is None else "(failed)"
            cells = [_mean(row, score) for score in board.scores]
            if is_likeness:
                cells.append(words.fitted_parameters(row))
            table.add_row(Text(f"{name} {marks}"), *cells)
        table.add_section()
    return table


def _mean(row: Row, score: Score) -> str:
    if score.name not in row.scores:
        return ""
    return f"{row.scores[score.name].mean:z.{score.digits}f}"
