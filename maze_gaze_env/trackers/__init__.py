"""From a lab's raw files to scanpaths: stimuli out, recordings in."""

from maze_gaze_env.trackers.importing import import_scanpaths
from maze_gaze_env.trackers.settings import ImportSettings
from maze_gaze_env.trackers.stimuli import export_stimuli

__all__ = ["ImportSettings", "export_stimuli", "import_scanpaths"]
