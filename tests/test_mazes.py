import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maze_gaze_env import Maze, benchmark_mazes, generate_mazes, load_mazes, save_mazes


def follow_corridor(image, entrance):
    """An independent solver that insists on exactly one way on."""
    framed, path = np.pad(image, 2), [tuple(entrance)]
    while True:
        x, y = path[-1]
        onward = [
            (x + 2 * dx, y + 2 * dy) for dx, dy in [(1, 0), (-1, 0), (0, 1), (0, -1)] if framed[y + dy + 2, x + dx + 2]
        ]
        onward = [cell for cell in onward if cell not in path[-2:]]
        assert len(onward) <= 1
        if not onward:
            return path
        path += onward


@given(
    st.integers(0, 2**32), st.sampled_from([8, 13, 20, 64]), st.sampled_from([None, 1, 7]), st.sampled_from([0, 0.4, 1])
)
def test_every_solution_is_an_unbranched_corridor_between_borders(seed, size, layers, turn_probability):
    for maze in generate_mazes(8, seed, size=size, layers=layers, turn_probability=turn_probability):
        assert follow_corridor(maze.image, maze.entrance) == list(map(tuple, maze.path))
        on_border = np.isin(maze.path, [0, 2 * size - 2]).sum(1)
        assert on_border.tolist() == [1, *[0] * (len(maze.path) - 2), 1]
        beside = abs(maze.path[:, None] - maze.path).sum(2) == 2
        assert beside.sum() == 2 * (len(maze.path) - 1), "the path touches itself"
        assert maze.image[::2, ::2].all() and not maze.image[1::2, 1::2].any()
        framed = np.pad(maze.image, 1)
        assert (framed[1::2, :-1:2] + framed[1::2, 2::2] + framed[:-1:2, 1::2] + framed[2::2, 1::2]).max() <= 2


def test_statistics_match_the_real_stimuli():
    mazes = generate_mazes(3000, seed=1)
    turns = [np.diff(maze.path, 2, axis=0).any(1).sum() for maze in mazes]
    entrance, exit = (
        np.argmax([p[:, 0] == 0, p[:, 1] == 0, p[:, 0] == 38, p[:, 1] == 38], 0)
        for p in (mazes.paths[:, 0], mazes.paths[:, -1])
    )
    assert mazes.lengths.mean() == pytest.approx(29.6, abs=0.6)
    assert mazes.lengths.std() == pytest.approx(8.6, abs=0.5)
    assert np.mean(turns) == pytest.approx(5.7, abs=0.25)
    assert np.mean(entrance == exit) == pytest.approx(0.22, abs=0.03)
    assert np.mean((entrance - exit) % 4 == 2) == pytest.approx(0.26, abs=0.03)
    assert mazes.images.mean() == pytest.approx(0.42, abs=0.005)
    assert np.bincount(entrance) / 3000 == pytest.approx([0.25] * 4, abs=0.03)


@pytest.mark.parametrize("size", [8, 12, 20, 27, 32, 33, 40, 64, 100, 128])
def test_no_size_is_hollow(size):
    mazes = generate_mazes(400, seed=0, size=size)
    side = 2 * size - 1
    low, high = side // 4, side - side // 4
    passages = np.where(np.indices((side, side)).sum(0) % 2 == 1, mazes.images.mean(0), np.nan)
    assert np.nanmean(passages[low:high, low:high]) >= np.nanmean(passages) > 0.25
    assert np.median(mazes.lengths) >= 1.3 * size
    assert ((mazes.paths >= low) & (mazes.paths < high)).all(2).any(1).mean() > 0.55


def test_seeds():
    assert [generate_mazes(2, 7, size=size)[1].digest for size in (8, 20, 32)] == [
        "61fc7fa695a8d252",
        "97e893fbb7d2de94",
        "413c1a50c6bcc6bd",
    ], "as in every release"
    assert generate_mazes(5, 0) == generate_mazes(60, 0)[:5]
    assert generate_mazes(5, 0) != generate_mazes(5, 1)
    assert generate_mazes(5) != generate_mazes(5)


def test_the_benchmark_set_is_fixed_and_never_drawn():
    mazes = benchmark_mazes()
    assert len(set(mazes)) == 200
    assert mazes[0].digest == "6396cb7c916c7bfa"
    mazes.images[:] = 0
    assert benchmark_mazes().images.any()
    assert not set(benchmark_mazes()) & {maze for seed in range(5) for maze in generate_mazes(200, seed)}


@given(st.integers(0, 1000), st.sampled_from([8, 20]))
def test_mazes_survive_their_file(tmp_path, seed, size):
    mazes = generate_mazes(3, seed, size=size)
    save_mazes(mazes, tmp_path / "m.json", overwrite=True)
    assert load_mazes(tmp_path / "m.json") == mazes


def test_saving_never_replaces(tmp_path, toy_maze):
    (tmp_path / "m.json").write_text("mine")
    with pytest.raises(FileExistsError):
        save_mazes([toy_maze], "m.json")
    assert (tmp_path / "m.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"format": "x"}, "not a maze-gaze mazes"),
        ({"mazes": [{}]}, "lacks the field 'rows'"),
    ],
)
def test_bad_files(tmp_path, toy_maze, change, message):
    save_mazes([toy_maze], "m.json")
    (tmp_path / "m.json").write_text(json.dumps(json.loads((tmp_path / "m.json").read_text()) | change))
    with pytest.raises(ValueError, match=message):
        load_mazes("m.json")


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ([(2, 0), (2, 4)], "neighbouring"),
        ([(2, 0), (2, 1)], "not on a cell"),
        ([(2, 0), (4, 0)], "in a wall"),
        ([(2, 0), (2, 2), (2, 0)], "turns back"),
        ([(2, -2), (2, 0)], "leaves the image"),
        ([(2, 0)], "two or more"),
    ],
)
def test_a_path_must_be_a_corridor_of_its_image(toy_maze, path, message):
    with pytest.raises(ValueError, match=message):
        Maze(toy_maze.image, path)


@pytest.mark.parametrize(
    "settings", [{"size": 7}, {"size": 129}, {"layers": 0}, {"turn_probability": 2}, {"n": 0}, {"n": 10**9}]
)
def test_limits(settings):
    with pytest.raises(ValueError, match="must be"):
        generate_mazes(**{"n": 1} | settings)
