import sys

from maze_gaze_train.cli import main

sys.exit(main())
