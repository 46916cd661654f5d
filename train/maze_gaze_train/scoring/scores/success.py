"""Whether a trial ends on the exit."""

import polars as pl

from maze_gaze_train.scoring.score import Score, Values
from maze_gaze_train.scoring.tables import Tables


def success(tables: Tables) -> Values:
    return Values([tables.fixations.per_trial(pl.col("on_exit").last())])


SCORE = Score(
    name="success",
    heading="success",
    sentence="The share of mazes in which the last gaze is within 3 px of the exit.",
    higher_is_better=True,
    digits=3,
    values=success,
)
