"""Stable-Baselines3: our environment as its `VecEnv`, and its models as our agents."""

from maze_gaze_agents.sb3.adapter import from_sb3
from maze_gaze_agents.sb3.vec_env import MazeGazeVecEnv

__all__ = ["MazeGazeVecEnv", "from_sb3"]
