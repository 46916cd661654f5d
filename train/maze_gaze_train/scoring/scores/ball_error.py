"""How well an agent simulates the ball."""

import polars as pl

from maze_gaze_train.scoring.score import Score, Values
from maze_gaze_train.scoring.tables import Tables


def ball_error(tables: Tables) -> Values:
    return Values([tables.fixations.per_trial(pl.col("ball_error").mean())])


SCORE = Score(
    name="ball_error",
    heading="ball",
    sentence="The mean distance from the agent's own ball to the invisible true one, in pixels.",
    higher_is_better=False,
    digits=2,
    values=ball_error,
)
