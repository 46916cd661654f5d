"""Which mazes are held out for testing. Nothing is fitted on these."""

from functools import cache
from pathlib import Path

from maze_gaze_env.mazes import Maze

_ONE_IN = 4


def is_test_maze(maze: Maze) -> bool:
    """Every fourth of Li et al.'s mazes, and a quarter of all others."""
    number = li2022_numbers().get(maze.digest)
    if number is None:
        number = int(maze.digest, 16)  # as good as random, and the same on every machine
    return number % _ONE_IN == _ONE_IN - 1


@cache
def li2022_numbers() -> dict[str, int]:
    """By digest, the place of each of Li et al.'s 200 mazes in the order in which their files first show them."""
    digests = Path(__file__).with_name("li2022_digests.txt").read_text().split()
    return {digest: number for number, digest in enumerate(digests)}
