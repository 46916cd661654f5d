"""The best ordered pairing of two sequences of points, by dynamic programming, compiled."""

import numpy as np

from maze_gaze_env.support.compiling import kernel


def least_costs(a: np.ndarray, b: np.ndarray, by_sum: bool) -> np.ndarray:
    """[i, j] is the least cost of pairing the first i points of `a` with the first j of `b`.

    A pairing's cost is the sum of its distances, or else the greatest.
    """
    costs = np.full((len(a) + 1, len(b) + 1), np.inf)
    costs[0, 0] = 0
    _fill(costs, a, b, by_sum)
    return costs


@kernel()
def _fill(costs: np.ndarray, a: np.ndarray, b: np.ndarray, by_sum: bool) -> None:
    for i in range(len(a)):
        for j in range(len(b)):
            distance = np.sqrt((a[i, 0] - b[j, 0]) ** 2 + (a[i, 1] - b[j, 1]) ** 2)
            before = min(costs[i, j], costs[i, j + 1], costs[i + 1, j])
            costs[i + 1, j + 1] = before + distance if by_sum else max(before, distance)


def best_pairs(costs: np.ndarray) -> np.ndarray:
    """(pairs, 2): the points that `least_costs` pairs, from the last to the first."""
    place = (costs.shape[0] - 1, costs.shape[1] - 1)
    places = [place]
    while place != (1, 1):
        i, j = place
        earlier = [(i - 1, j), (i, j - 1), (i - 1, j - 1)]
        place = min((pair for pair in earlier if 0 not in pair), key=costs.item)
        places.append(place)
    return np.array(places) - 1
