"""Li et al.'s second score, as their table has it."""

from maze_gaze_train.scoring.pairs import pairwise_score

SCORE = pairwise_score(
    name="quadrilateral_area",
    heading="quad. area",
    sentence="The area as in Li et al.'s table: a sum of quadrilaterals between the scanpaths.",
    digits=0,
)
