"""Scanpaths: the type, its files, eye trackers, data sets and metrics."""

from maze_gaze_env.scanpaths.record import Scanpaths, Screen, Trial
from maze_gaze_env.scanpaths.storage import read_scanpaths, write_scanpaths

__all__ = ["Scanpaths", "Screen", "Trial", "read_scanpaths", "write_scanpaths"]
