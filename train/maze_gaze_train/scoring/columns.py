"""The benchmark's scores, in plain words."""

from typing import NamedTuple


class Column(NamedTuple):
    heading: str
    higher_is_better: bool
    digits: int
    meaning: str


COLUMNS = {
    "energy_distance": Column(
        "energy",
        False,
        2,
        "How far the spread of the agent's scanpaths is from the spread of people's, in pixels. It is 0 only "
        "if the agent looks where people look, in their order, and varies as much as they do.",
    ),
    "bits": Column(
        "bits",
        True,
        2,
        "How well the agent predicts a person's next fixation, given their earlier ones. A uniform guess "
        "gets 0, and each bit doubles the probability. Taken on the test mazes.",
    ),
    "nearest_neighbor": Column(
        "nearest",
        False,
        2,
        "The mean distance from a fixation to the other scanpath's nearest, in pixels. The paper's first "
        "score. Looking at every cell of the path beats people on it, so nothing is ranked by it.",
    ),
    "area": Column("area", False, 0, "The area between two scanpaths, in square pixels. The paper's second score."),
    "success": Column("success", True, 3, "The share of mazes in which the last gaze is within 3 px of the exit."),
    "reached": Column("reached", True, 3, "The share of mazes in which any gaze is within 3 px of the exit."),
    "ball_error": Column(
        "ball", False, 2, "The mean distance from the agent's own ball to the invisible true one, in pixels."
    ),
    "quadrilateral_area": Column(
        "quad. area", False, 0, "The area as in Li et al.'s table: a sum of quadrilaterals between the scanpaths."
    ),
    "dtw": Column("DTW", False, 1, "Dynamic time warping: the summed distance between matched fixations."),
    "frechet": Column("Fréchet", False, 2, "The greatest distance between matched fixations, in pixels."),
    "multimatch": Column(
        "MultiMatch", False, 3, "One minus the mean of MultiMatch's shape, direction, length and position."
    ),
}

PAPER_METRICS = ("nearest_neighbor", "area")

# Why a score against people can be missing.
NEEDS = {
    "energy_distance": "Energy distance needs two subjects on one maze",
    "bits": "Bits need saccades on a test maze, and on another for agents with no priority map",
}

MARKS = {
    "privileged": ("*", "is told more than the observations"),
    "fitted": ("†", "was fitted to people, on other mazes"),
    "kernel": ("‡", "has no priority map: its bits use a kernel fitted round its next gaze"),
    "other_fovea": ("§", "was trained for another fovea"),
}
