"""Whether a trial ever touches the exit."""

import polars as pl

from maze_gaze_train.scoring.score import Score, Values
from maze_gaze_train.scoring.tables import Tables


def reached(tables: Tables) -> Values:
    was_chosen = pl.col("index") > 0
    return Values([tables.fixations.per_trial((pl.col("on_exit") & was_chosen).any())])


SCORE = Score(
    name="reached",
    heading="reached",
    sentence="The share of mazes in which any gaze is within 3 px of the exit.",
    higher_is_better=True,
    digits=3,
    values=reached,
)
