"""One set of colours for windows, videos, figures and pages. As in the paper: gaze orange, path blue, exit green."""

BACKGROUND = "#14171f"
WALL = "#232837"
OPEN = "#c3c9d8"
DIM_OPEN = "#8a93a8"  # in small figures, where a scanpath must stand out
PATH = "#2f86e0"
GAZE = "#ff9f1c"
RIVAL = "#e66bd6"  # a second scanpath
BALL = "#ffffff"
EXIT = "#35d07f"
ENTRANCE = "#ff5c5c"
TEXT = "#e8ebf2"
MUTED = "#9aa3b5"
