"""People play the task with a mouse, for fun or as an experiment."""

from maze_gaze_env.play.block import Block
from maze_gaze_env.play.game import Game, Rival

__all__ = ["Block", "Game", "Rival"]
