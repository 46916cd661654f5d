"""A model of people with two parameters. From this folder:

maze-gaze fit my_model:LookAhead --humans li2022 --fovea released --out runs/ahead
maze-gaze benchmark --agents runs/ahead simulation --model my_model:LookAhead --humans li2022
"""

import numpy as np

from maze_gaze_agents import Model, Parameter


class LookAhead(Model):
    """Each saccade aims a fixed way further along the path that the glimpses so far suggest."""

    step = Parameter(4, low=1, high=15, unit="cells")
    width = Parameter(3, low=0.5, high=15, unit="px")

    def priority(self, now):
        here = now.path.nearest(now.gaze)
        aim = now.path.at(here + self.step)
        return -2 * np.log1p(now.squared_distances(aim) / self.width**2)  # heavy tails, since people stray
