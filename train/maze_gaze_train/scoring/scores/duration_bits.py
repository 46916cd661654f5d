"""How well a fixation's duration is predicted, in bits over one log-normal."""

from maze_gaze_train.scoring.score import prediction_score

SCORE = prediction_score(
    name="duration_bits",
    heading="duration",
    sentence="How well the agent predicts how long each of a person's fixations lasts, in bits over one log-normal "
    "distribution for all of them.",
)
