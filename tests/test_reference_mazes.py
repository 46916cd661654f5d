"""Walks and mazes made one cell at a time, and tests that the generator makes the same."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest

from maze_gaze_env import Maze, generate_mazes
from maze_gaze_env.mazes import walking
from maze_gaze_env.mazes.walks import bank_of, paper_walks, walk_bank

HEADINGS = [(1, 0), (0, 1), (-1, 0), (0, -1)]  # each is a right turn from the last
SOUTH = 1


class Walker:
    def __init__(self, entrance_x, size):
        self.size = size
        self.cells = [(entrance_x, 0)]
        self.heading = SOUTH
        self.bearing = None
        self.outcome = "walking"

    def go(self, steps):
        dx, dy = HEADINGS[self.heading]
        for _ in range(steps):
            x, y = self.cells[-1]
            x += dx
            y += dy
            touches = any(abs(x - old_x) + abs(y - old_y) <= 1 for old_x, old_y in self.cells[:-1])
            self.cells.append((x, y))
            if touches:
                self.outcome = "discarded"
                return
            if {x, y} & {0, self.size - 1}:
                self.outcome = "arrived"
                return

    def turn(self, left):
        self.heading = (self.heading + (-1 if left else 1)) % 4

    def steer(self, chance):
        against_bearing = -np.dot(HEADINGS[self.heading], self.bearing)
        if chance < against_bearing:
            self.heading = (self.heading + 2) % 4


def plain_walks(size, turn_probability, attempts, guided):
    """The walkers take turns, a stretch each, only so that they get the same random numbers as the generator's."""
    rng = np.random.default_rng(0)
    everyone = [Walker(x, size) for x in rng.integers(1, size - 1, attempts, dtype=np.int16).tolist()]
    if guided:
        for walker in everyone:
            towards = rng.uniform(0, size - 1, 2) - walker.cells[0]
            walker.bearing = towards / abs(towards).max()

    walkers = everyone
    least_steps = 2
    while walkers:
        for walker in walkers:
            if turn_probability == 0:
                walker.go(size)
            else:
                turns_declined = rng.geometric(turn_probability) - 1
                walker.go(least_steps + turns_declined)
        least_steps = 3
        walkers = [walker for walker in walkers if walker.outcome == "walking"]
        for walker, left in zip(walkers, rng.integers(2, size=len(walkers), dtype=np.int8), strict=True):
            walker.turn(left)
        if guided:
            for walker in walkers:
                walker.steer(rng.random())
    return {tuple(walker.cells) for walker in everyone if walker.outcome == "arrived"}


def walks_by_ends(bank, size):
    """The bank's walks as cells: a list for each (entrance, exit), in the bank's order."""
    walks = defaultdict(list)
    for start, length in zip(bank.walk_start.tolist(), bank.walk_length.tolist(), strict=True):
        numbers = (bank.marks[start : start + length] // 16).tolist()
        walk = tuple((number % size, number // size) for number in numbers)
        walks[walk[0], walk[-1]].append(walk)
    return list(walks.values())


def under_symmetry(walk, symmetry, size):
    """Mirror, transpose, mirror, ... `symmetry` + 1 times."""
    for move in range(symmetry + 1):
        if move % 2 == 0:
            walk = [(size - 1 - x, y) for x, y in walk]
        else:
            walk = [(y, x) for x, y in walk]
    return walk


def plain_maze(by_ends, size, layers, rng):
    side = 2 * size - 1
    image = np.zeros((side, side), int)
    image[::2, ::2] = 1
    for _ in range(layers):
        draw = int(rng.random() * 2**53)
        draw, symmetry = divmod(draw, 8)
        pair_draw, walk_draw = divmod(draw, 2**25)
        walks = by_ends[pair_draw % len(by_ends)]
        walk = under_symmetry(walks[walk_draw % len(walks)], symmetry, size)

        path = [(2 * x, 2 * y) for x, y in walk]
        for x, y in path:  # wall in its cells
            for dx, dy in HEADINGS:
                if 0 <= x + dx < side and 0 <= y + dy < side:
                    image[y + dy, x + dx] = 0
        for (x, y), (next_x, next_y) in pairwise(path):  # open its corridor
            image[(y + next_y) // 2, (x + next_x) // 2] = 1
    return Maze(image, path)


@pytest.mark.parametrize(
    ("size", "turn_probability", "guided"),
    [(8, 0.4, False), (20, 0.4, False), (20, 1, False), (13, 0, False), (40, 0.4, True), (24, 1, True)],
)
def test_the_bank_holds_each_plain_walk_once(size, turn_probability, guided, monkeypatch):
    attempts = 2000
    monkeypatch.setattr(walking, "GUIDED_ATTEMPTS" if guided else "ATTEMPTS", attempts)
    bank = bank_of(walking.distinct_walks(size, turn_probability), size)
    by_ends = walks_by_ends(bank, size)
    banked = [walk for walks in by_ends for walk in walks]
    assert sorted(banked) == sorted(plain_walks(size, turn_probability, attempts, guided))
    assert bank.pair_count.tolist() == [len(walks) for walks in by_ends]
    assert bank.pair_start.tolist() == [banked.index(walks[0]) for walks in by_ends]


def test_the_walks_in_the_package_are_those_that_walking_gives():
    """The file is `np.savez_compressed` of these arrays, as uint8."""
    for saved, walked in zip(paper_walks(), walking.distinct_walks(20, 0.4), strict=True):
        assert np.array_equal(saved, walked)


@pytest.mark.parametrize(("size", "layers", "count"), [(8, 1, 40), (13, 7, 20), (20, 50, 65), (40, 100, 3)])
def test_mazes_are_plain_walks_laid_one_over_another(size, layers, count):
    by_ends = walks_by_ends(walk_bank(size, 0.4), size)
    rng = np.random.default_rng(5)
    expected = [plain_maze(by_ends, size, layers, rng) for _ in range(count)]
    assert list(generate_mazes(count, seed=5, size=size, layers=layers)) == expected
