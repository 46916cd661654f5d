"""SceneWalk from a fixation table to its maps, step by step. The viewers here are simulated."""

import numpy as np

from maze_gaze_agents.scenewalk import Grid, Parameters, SceneWalk
from maze_gaze_agents.scenewalk.plots import three_maps

# A scene of 40° × 26.6°, on which earlier viewers favoured three spots. With real data, take these
# fixations from `read_scanpaths` and divide by the pixels in a degree.
grid = Grid(x=(0, 40), y=(0, 26.6))
rng = np.random.default_rng(0)
earlier_viewers = rng.choice([(10, 8), (22, 18), (33, 9)], 300) + rng.normal(0, 2, (300, 2))

# Their fixation density stands in for saliency.
saliency = grid.density(earlier_viewers)

# The original model. Widths are in degrees, and durations in seconds.
model = SceneWalk(grid, Parameters(sigma_attention=5.9, sigma_inhibition=4.5))
durations = rng.gamma(6, 0.04, 10)
scanpath = model.simulate(saliency, start=(20, 13), durations=durations, seed=0)[0]

# How likely is each fixation, given those before it?
bits = model.log_likelihood(saliency, scanpath, durations)
print(f"the scanpath's log2 likelihood is {bits.sum():.2f}")

# The same by hand. Each fixation draws attention to the salient places near it, and inhibits its own
# surroundings. The difference of the two maps is the priority map, from which the next fixation is drawn.
maps = None
for i in range(3):
    maps = model.step(saliency, scanpath[i], durations[i], maps)
    column, row = grid.to_cells(scanpath[i + 1])
    print(f"fixation {i + 2}: {maps.priority[0, row, column].log2():.3f} by hand, {bits[i]:.3f} above")

three_maps(grid, maps, scanpath[:3]).savefig("three_maps.png")
