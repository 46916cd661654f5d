"""Information gain: bits over the blind model."""

from maze_gaze_train.scoring.score import prediction_score

SCORE = prediction_score(
    name="gain",
    heading="gain",
    sentence="The agent's bits less those of maze-blind, a model of people that never sees the maze.",
)
