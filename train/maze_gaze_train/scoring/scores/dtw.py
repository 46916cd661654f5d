"""Dynamic time warping."""

from maze_gaze_train.scoring.pairs import pairwise_score

SCORE = pairwise_score(
    name="dtw",
    heading="DTW",
    sentence="Dynamic time warping: the summed distance between matched fixations.",
    digits=1,
)
