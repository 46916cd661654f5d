"""Li et al.'s second score, as their text defines it."""

from maze_gaze_train.scoring.pairs import pairwise_score

SCORE = pairwise_score(
    name="area",
    heading="area",
    sentence="The area between two scanpaths, in square pixels. The paper's second score.",
    digits=0,
    on_request=False,
)
