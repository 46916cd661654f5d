"""The ideal observer is a ceiling: on the generator's mazes under any fovea, and on mazes of other kinds."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import torch

from maze_gaze_agents import load_agent
from maze_gaze_agents.observers.ideal_observer import IdealObserver
from maze_gaze_agents.observers.paths import PathModel, posterior, turn_matrix
from maze_gaze_env import Fovea, Maze, generate_mazes
from maze_gaze_env.mazes.lattice import HEADINGS
from maze_gaze_env.task.fovea import FOVEAS
from maze_gaze_train.rollout import rollout

FixedScan = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/studies/ceiling.py"))["FixedScan"]


def success(agent, mazes, saccades=None):
    return rollout(agent, mazes, agent.fovea, saccades=saccades).on_exit[:, -1].mean()


@pytest.mark.parametrize(
    ("fovea", "size", "saccades", "least"),
    [
        (FOVEAS["released"], 20, 11, 0.97),
        (FOVEAS["paper"], 20, 11, 0.97),
        (Fovea(5, 0.22), 20, 11, 0.9),
        (Fovea(4, 0.22), 20, 11, 0.8),
        (Fovea(2.5, 0.05), 20, 11, 0.95),
        (Fovea(2, 0.05), 20, 11, 0.95),
        (Fovea(2.5, 0.05), 32, 17, 0.9),
        (FOVEAS["released"], 32, 18, 0.97),
    ],
)
def test_it_matches_or_beats_a_fixed_scan(fovea, size, saccades, least):
    mazes = generate_mazes(40, seed=5, size=size)
    own = success(IdealObserver(fovea), mazes, saccades)
    assert own >= max(least, success(FixedScan(fovea, saccades), mazes, saccades))


def test_it_is_not_fooled_by_a_long_distractor():
    """In this maze one runs beside the solution, and leaves next to the entrance."""
    assert success(IdealObserver(FOVEAS["released"]), [generate_mazes(8, seed=0, size=64)[7]] * 3) == 1


def laid_on(image, corners):
    """A maze with a corridor through these cells (x, y), walled off from whatever `image` held."""
    cells = [np.array(corners[0])]
    for corner in corners[1:]:
        while (cells[-1] != corner).any():
            cells.append(cells[-1] + np.sign(corner - cells[-1]))
    path, framed = 2 * np.array(cells), np.pad(image, 1)
    for x, y in (path[:, None] + HEADINGS).reshape(-1, 2):
        framed[y + 1, x + 1] = 0
    for x, y in [*path, *(path[1:] + path[:-1]) // 2]:
        framed[y + 1, x + 1] = 1
    return Maze(framed[1:-1, 1:-1], path)


def staircase(tread):
    corners = [(2, 0)]
    while max(corners[-1]) < 19:
        x, y = corners[-1]
        corners.append((x, min(y + tread, 19)) if len(corners) % 2 else (min(x + tread, 19), y))
    return corners


ODD_PATHS = {
    "stairs of two": staircase(2),
    "stairs of one": staircase(1),
    "along the border": [(0, 0), (12, 0), (12, 9), (19, 9), (19, 16)],
    "ends inside": [(4, 0), (4, 8), (11, 8), (11, 13)],
    "starts inside": [(9, 9), (14, 9), (14, 15), (0, 15)],
    "a hairpin": [(5, 0), (5, 14), (6, 14), (6, 0)],
    "a long serpent": [(0, 2), (17, 2), (17, 5), (2, 5), (2, 8), (17, 8), (17, 11), (2, 11), (2, 14), (19, 14)],
}


@pytest.mark.parametrize("fovea", ["released", "paper"])
@pytest.mark.parametrize("kind", ODD_PATHS)
def test_it_solves_mazes_that_the_generator_would_not_make(kind, fovea):
    backgrounds = [*generate_mazes(16, seed=1).images, *np.zeros((4, 39, 39), np.uint8)]
    mazes = [laid_on(image, ODD_PATHS[kind]) for image in backgrounds]
    saccades = max(11, len(mazes[0].path) // 5 + 1)  # as many as the ball needs
    assert success(load_agent("ideal-observer", fovea), mazes, saccades) >= 0.9


def test_it_solves_the_smallest_mazes(toy_maze):
    for maze in (toy_maze, Maze([[1, 1, 1], [0, 0, 1], [0, 0, 1]], [(0, 0), (2, 0), (2, 2)])):
        assert success(load_agent("ideal-observer", "released"), [maze]) == 1


@pytest.mark.parametrize("size", [3, 7, 20, 33])
@pytest.mark.parametrize(("hops", "since"), [(1, 1), (30, 1), (41, 33)])
@pytest.mark.parametrize("spread", [0.3, 3])
def test_the_compiled_sum_over_walks_is_the_differentiable_one(size, hops, since, spread):
    """Entrances on each side, of each colour, and inside."""
    torch.manual_seed(0)
    last = size - 1
    entrances = 2.0 * torch.tensor([(1, 0), (last - 1, last), (0, last - 1), (last, 1), (size // 2, 0), (1, 2)])
    shapes = [(4, 3, 3), (3,), (6, 4, size, size), (6, size, size)]
    relative, *rest = [(spread * torch.randn(shape)).exp() for shape in shapes]
    model = PathModel(turn_matrix(relative / 10), *rest)
    expected = posterior(PathModel(*(part.double() for part in model)), entrances, hops, since)
    assert posterior(model, entrances, hops, since).numpy() == pytest.approx(expected.numpy(), abs=1e-5)


def test_a_walker_with_no_way_in_is_anywhere():
    model = PathModel(torch.ones(12, 12), torch.ones(3), torch.ones(1, 4, 5, 5), torch.ones(1, 5, 5))
    assert posterior(model, torch.zeros(1, 2), hops=4).numpy() == pytest.approx(np.full((1, 4, 5, 5), 1 / 25))


def test_a_tracer_that_has_diverged_is_refused_and_not_scored():
    agent = load_agent("tracer")
    agent.network.direct.bias.data.fill_(torch.nan)
    with pytest.raises(ValueError, match="finite"):
        rollout(agent, generate_mazes(2, seed=0), agent.fovea)
