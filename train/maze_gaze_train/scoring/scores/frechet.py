"""The discrete Fréchet distance."""

from maze_gaze_train.scoring.pairs import pairwise_score

SCORE = pairwise_score(
    name="frechet",
    heading="Fréchet",
    sentence="The greatest distance between matched fixations, in pixels.",
    digits=2,
)
