"""Human data: the published data set, users' own, and which mazes are held out for testing."""

from maze_gaze_env.datasets import li2022
from maze_gaze_env.datasets.humans import Humans, is_test_maze, load_humans

__all__ = ["Humans", "is_test_maze", "li2022", "load_humans"]
