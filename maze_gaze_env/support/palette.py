"""One set of colours for windows, videos, figures and pages. As in the paper: gaze orange, path blue, exit green."""

BACKGROUND = "#14171f"
WALL = "#232837"
OPEN = "#8a93a8"
PATH = "#4c9be8"
GAZE = "#ff9f1c"
RIVAL = "#e66bd6"  # a second scanpath
BALL = "#ffffff"
EXIT = "#35d07f"
ENTRANCE = "#ff5c5c"
TEXT = "#e8ebf2"
MUTED = "#9aa3b5"
