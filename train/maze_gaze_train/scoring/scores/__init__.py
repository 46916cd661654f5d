"""The benchmark's scores, a file each."""

from importlib import import_module

from maze_gaze_train.scoring.score import Score

# Each is a file with a `SCORE` of its own name. This is the order of the leaderboard's columns.
_LISTED = [
    "success",
    "reached",
    "ball_error",
    "bits",
    "gain",
    "duration_bits",
    "judge",
    "energy_distance",
    "nearest_neighbor",
    "area",
    "quadrilateral_area",
    "dtw",
    "frechet",
    "multimatch",
]
SCORES: dict[str, Score] = {name: import_module(f"{__name__}.{name}").SCORE for name in _LISTED}

RANKED_BY = ("bits", "energy_distance", "success", "ball_error")
PAPER_METRICS = ("nearest_neighbor", "area")
