"""The benchmark's scores, a file each."""

from maze_gaze_train.scoring.score import Score
from maze_gaze_train.scoring.scores import (
    area,
    ball_error,
    bits,
    dtw,
    energy_distance,
    frechet,
    multimatch,
    nearest_neighbor,
    quadrilateral_area,
    reached,
    success,
)

# In the order of the leaderboard's columns.
_LISTED = [
    energy_distance.SCORE,
    bits.SCORE,
    nearest_neighbor.SCORE,
    area.SCORE,
    success.SCORE,
    reached.SCORE,
    ball_error.SCORE,
    quadrilateral_area.SCORE,
    dtw.SCORE,
    frechet.SCORE,
    multimatch.SCORE,
]
SCORES: dict[str, Score] = {score.name: score for score in _LISTED}

RANKED_BY = ("energy_distance", "bits", "success", "ball_error")
PAPER_METRICS = ("nearest_neighbor", "area")
