"""The leaderboard, for a terminal."""

from rich import box
from rich.table import Table
from rich.text import Text

from maze_gaze_train.report import words
from maze_gaze_train.scoring.results import Results, Row
from maze_gaze_train.scoring.score import Score
from maze_gaze_train.scoring.scores import SCORES


def leaderboard(results: Results) -> Table:
    title = words.summary(results)
    failures = [f"{name} failed: {row.error}" for name, row in results.rows if row.error is not None]
    table = Table(
        title=Text(title),
        caption=Text("\n".join(words.footnotes(results) + failures)),
        box=box.SIMPLE_HEAD,
        padding=(0, 0, 0, 1),
        min_width=len(title),
        title_justify="left",
        caption_justify="left",
    )
    scores = [SCORES[name] for name in results.score_names]
    table.add_column("", overflow="fold")
    for score in scores:
        arrow = "↑" if score.higher_is_better else "↓"
        table.add_column(score.heading + arrow, justify="right", no_wrap=True)
    for section in (results.agents, results.references):
        for name, row in section.items():
            marks = words.symbols(row) if row.error is None else "(failed)"
            table.add_row(Text(f"{name} {marks}"), *(_mean(row, score) for score in scores))
        table.add_section()
    return table


def _mean(row: Row, score: Score) -> str:
    if score.name not in row.scores:
        return ""
    return f"{row.scores[score.name].mean:z.{score.digits}f}"
