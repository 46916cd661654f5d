"""Clone people's saccades from a Minari data set. Takes its id and the number of updates. First:

maze-gaze export --humans li2022 --fovea released
"""

import sys

import minari
import numpy as np
import torch
from torch import nn

NAME = sys.argv[1] if len(sys.argv) > 1 else "maze-gaze/li2022-v0"
UPDATES = int(sys.argv[2]) if len(sys.argv) > 2 else 3000
WINDOW = 10  # pixels seen on each side of the gaze

dataset = minari.load_dataset(NAME)
env = dataset.recover_environment().unwrapped
about = list(dataset.storage.get_episode_metadata(dataset.episode_indices))


def examples(is_test):
    """For each saccade: the image round the gaze, the gaze and the saccade before, and the saccade, in pixels."""
    windows, contexts, saccades = [], [], []
    for episode in dataset.iterate_episodes([own["id"] for own in about if own["is_test_maze"] == is_test]):
        gazes = episode.infos["gaze"]
        moves = np.diff(gazes, axis=0, prepend=gazes[:1])
        for step, (x, y) in enumerate(gazes[:-1].round().astype(int) + 2 * WINDOW):
            framed = np.pad(episode.observations["image"][step, 0], 2 * WINDOW)
            windows.append(framed[y - WINDOW : y + WINDOW + 1, x - WINDOW : x + WINDOW + 1].ravel())
            contexts.append([*env.to_action(gazes[step]), *moves[step] / WINDOW])
            saccades.append(moves[step + 1])
    return torch.tensor(np.hstack([windows, contexts])).float(), torch.tensor(np.array(saccades))


torch.manual_seed(0)
inputs, saccades = examples(is_test=False)
policy = nn.Sequential(nn.Linear(inputs.shape[1], 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 2))
optimizer = torch.optim.AdamW(policy.parameters(), 0.002, weight_decay=1)
for _ in range(UPDATES):
    rows = torch.randint(len(inputs), (128,))
    optimizer.zero_grad()
    (policy(inputs[rows]) - saccades[rows]).norm(dim=1).mean().backward()
    optimizer.step()

inputs, saccades = examples(is_test=True)
error = (policy(inputs) - saccades).norm(dim=1).mean()
print(f"On test mazes the clone is {error:.1f} px off, and an eye that stays put {saccades.norm(dim=1).mean():.1f} px")
