"""How well a person's next fixation is predicted, in bits over a uniform guess."""

from maze_gaze_train.scoring.score import prediction_score

SCORE = prediction_score(
    name="bits",
    heading="bits",
    sentence="How well the agent predicts a person's next fixation, given their earlier ones. A uniform guess "
    "gets 0, and each bit doubles the probability. Taken on the test mazes.",
    needs="Bits need saccades on a test maze, and on another for agents with no priority map",
)
