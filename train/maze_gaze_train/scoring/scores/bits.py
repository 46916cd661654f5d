"""How well a person's next fixation is predicted, in bits over a uniform guess."""

from maze_gaze_train.scoring.score import Average, Kind, Score, Values
from maze_gaze_train.scoring.tables import Tables


def bits(tables: Tables) -> Values:
    predictions = tables.predictions
    assert predictions is not None
    return Values([predictions.rename({"bits": "value"})], Average.POOLED, among=predictions)


SCORE = Score(
    name="bits",
    heading="bits",
    sentence="How well the agent predicts a person's next fixation, given their earlier ones. A uniform guess "
    "gets 0, and each bit doubles the probability. Taken on the test mazes.",
    higher_is_better=True,
    digits=2,
    values=bits,
    kind=Kind.PREDICTION,
    needs="Bits need saccades on a test maze, and on another for agents with no priority map",
)
