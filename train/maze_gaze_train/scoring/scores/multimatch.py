"""MultiMatch (Jarodzka et al. 2010), as one distance."""

from maze_gaze_train.scoring.pairs import pairwise_score

SCORE = pairwise_score(
    name="multimatch",
    heading="MultiMatch",
    sentence="One minus the mean of MultiMatch's shape, direction, length and position.",
    digits=3,
)
