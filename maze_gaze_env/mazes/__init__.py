"""Mazes: the type, the generator and the file format."""

from maze_gaze_env.mazes.generator import MazeGenerator, generate_mazes
from maze_gaze_env.mazes.maze import Maze, MazeSet
from maze_gaze_env.mazes.storage import benchmark_mazes, load_mazes, save_mazes

__all__ = [
    "Maze",
    "MazeGenerator",
    "MazeSet",
    "benchmark_mazes",
    "generate_mazes",
    "load_mazes",
    "save_mazes",
]
