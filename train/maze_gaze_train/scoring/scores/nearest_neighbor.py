"""Li et al.'s first score."""

from maze_gaze_train.scoring.pairs import pairwise_score

SCORE = pairwise_score(
    name="nearest_neighbor",
    heading="nearest",
    sentence="The mean distance from a fixation to the other scanpath's nearest, in pixels. The paper's first "
    "score. Looking at every cell of the path beats people on it, so nothing is ranked by it.",
    digits=2,
    on_request=False,
)
