"""Functions

Milliseconds, best of two, on simulated data. Agents have a section of their own.
`dtw`, `frechet` and `multimatch` compare every fixation with every other, so their job grows a hundredfold.
"""

import itertools

import gymnasium as gym
import numpy as np
import torch

from maze_gaze_agents import FoveaLayer
from maze_gaze_agents.scenewalk import Grid, SceneWalk
from maze_gaze_env import Maze, generate_mazes, load_mazes, read_scanpaths, save_mazes
from maze_gaze_env.datasets import load_humans
from maze_gaze_env.scanpaths import Screen, metrics, write_scanpaths
from maze_gaze_env.scanpaths.detection import Detector, Trace
from maze_gaze_env.trackers import export_stimuli, import_scanpaths
from maze_gaze_train import benchmark
from speed_cases import best_of, growth, simulated

METRICS = ["nearest_neighbor", "area", "quadrilateral_area", "dtw", "frechet", "multimatch"]
FRESH = (f"out{i}" for i in itertools.count())


def mazes_and_fovea(k):
    mazes = generate_mazes(200 * k, seed=0)
    envs = gym.make_vec("MazeGaze-v0", 10 * k, render_mode="rgb_array")
    envs.reset(seed=0)
    images, gaze = torch.rand(16 * k, 3, 64, 64), torch.full((16 * k, 2), 32.0, requires_grad=True)
    yield "`generate_mazes`, 200", lambda: generate_mazes(200 * k)
    yield "`Maze(image, path)`, 200", lambda: [Maze(maze.image, maze.path) for maze in mazes]
    yield "`save_mazes`, 200", lambda: save_mazes(mazes, "mazes.json", overwrite=True)
    yield "`load_mazes`, 200", lambda: load_mazes("mazes.json")
    yield "`render`, 10 frames", envs.render
    yield "`export_stimuli`, 20", lambda: export_stimuli(mazes[: 20 * k], Screen(1920, 1080, 53, 60), next(FRESH))
    yield "`FoveaLayer` with its gradient, 16 images", lambda: FoveaLayer()(images, gaze).sum().backward()


def scanpaths(k):
    people, eyes = simulated.people(3 * k), simulated.gaze(k)
    trace = Trace("", "", "", np.arange(eyes.shape[1]) / 1000, eyes)
    simulated.write_samples("samples.csv", k)
    results = benchmark(["random"], humans=people, runs=2)
    yield "`write_scanpaths`, 300 trials", lambda: write_scanpaths(people, "people.csv", overwrite=True)
    yield "`read_scanpaths`, 300 trials", lambda: read_scanpaths("people.csv")
    yield "`load_humans`, 300 trials", lambda: load_humans(people)
    yield "`benchmark` of `random`, 300 trials", lambda: benchmark(["random"], humans=people, runs=2)
    yield "`Results.save`, 300 trials", lambda: results.save(next(FRESH))
    yield "`Detector.detect`, a minute", lambda: Detector().detect(trace, eyes / 38)
    yield "`import_scanpaths`, a minute in a table", lambda: import_scanpaths("samples.csv")
    pairs = np.random.default_rng(0).normal(0, 5, (20, 2, 12 * k, 2)).cumsum(2) % 39
    for name in METRICS:
        metric = getattr(metrics, name)
        yield f"`{name}`, 20 pairs of 12 fixations", lambda metric=metric: [metric(a, b) for a, b in pairs]


def scenewalk(k):
    model, rng = SceneWalk(Grid((0, 33), (0, 25))), np.random.default_rng(0)
    spread, slanted = rng.uniform(0, 25, (150 * k, 2)), rng.normal(rng.uniform(5, 20, (150 * k, 1)), 0.5, (150 * k, 2))
    saliency, seconds = model.grid.density(spread), np.full((15 * k, 10), 0.25)
    yield "`Grid.density`, 150 fixations", lambda: model.grid.density(spread)
    yield "`Grid.density`, 150 fixations near a line", lambda: model.grid.density(slanted)
    yield "`SceneWalk.log_likelihood`, 150 fixations", lambda: model.log_likelihood(saliency, spread, seconds.ravel())
    yield "`SceneWalk.simulate`, 15 scanpaths", lambda: model.simulate(saliency, spread[: 15 * k], seconds)


def timings(k):
    for name, function in itertools.chain(mazes_and_fovea(k), scanpaths(k), scenewalk(k)):
        yield name, 1000 * best_of(2, function)[0]


def rows():
    return growth(timings, digits=1)
