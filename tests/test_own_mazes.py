"""Mazes that a user draws, and sets of a wanted length and number of turns."""

import itertools
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from maze_gaze_env import Maze, UserError, generate_mazes, load_mazes, save_mazes
from maze_gaze_env.trackers import import_scanpaths

WALLED = """
    #S#######
    # #     #
    # # ### #
    #   # # #
    ### # # #
    #   #   E
    #########
"""
WALLED_PATH = [(2, 0), (2, 2), (2, 4), (4, 4), (4, 2), (6, 2), (8, 2), (8, 4), (8, 6), (10, 6)]


def perfect_maze(rows, columns, seed):
    """By depth-first search, in an outer wall with a gap at the top left and one at the bottom right."""
    rng, image, trail = np.random.default_rng(seed), np.zeros((2 * rows + 1, 2 * columns + 1), np.uint8), [(1, 1)]
    image[1, 1] = 1
    while trail:
        y, x = trail[-1]
        if (y, x) == (2 * rows - 1, 2 * columns - 1):
            way = len(trail)
        free = [
            (y + dy, x + dx)
            for dy, dx in [(0, 2), (2, 0), (0, -2), (-2, 0)]
            if 0 < y + dy < 2 * rows and 0 < x + dx < 2 * columns and not image[y + dy, x + dx]
        ]
        if not free:
            trail.pop()
            continue
        trail.append(free[rng.integers(len(free))])
        image[trail[-1]] = image[(y + trail[-1][0]) // 2, (x + trail[-1][1]) // 2] = 1
    image[0, 1] = image[-1, -2] = 1
    return image, way


def as_text(image, wall="#", corridor="."):
    return "\n".join("".join(corridor if pixel else wall for pixel in row) for row in image)


@given(st.integers(0, 1000), st.sampled_from([8, 20]), st.sampled_from([0, 6]), st.sampled_from([1, 2, 3, 10]))
def test_a_generated_maze_is_found_again_from_its_image(seed, size, alleys, scale):
    (maze,) = generate_mazes(1, seed, size=size, alleys=alleys)
    magnified = np.kron(maze.image, np.full((scale, scale), 255))
    assert Maze.from_image(magnified, entrance=maze.entrance * scale) == maze
    assert Maze.from_image(as_text(maze.image), entrance=tuple(maze.entrance)) == maze
    assert Maze.from_image(maze.image.astype(bool), maze.exit, maze.entrance).path.tolist() == maze.path[::-1].tolist()


@given(
    st.integers(3, 12),
    st.integers(3, 12),
    st.integers(0, 1000),
    st.sampled_from([(1, 1), (4, 4), (2, 14), (1, 2), (3, 8)]),
    st.sampled_from([0, 1, 9]),
)
def test_a_walled_maze_is_the_same_however_it_is_drawn(rows, columns, seed, widths, margin):
    image, way = perfect_maze(rows, columns, seed)
    plain = Maze.from_image(image, entrance=(1, 0))
    assert len(plain.path) == way + 2 and plain.size == max(rows, columns) + 2
    assert plain.exit.tolist() == [2 * columns, 2 * rows + 2]

    drawn = image.repeat(np.resize(widths, 2 * rows + 1), 0).repeat(np.resize(widths, 2 * columns + 1), 1)
    Image.fromarray(255 * np.pad(drawn, margin, constant_values=1)).save("maze.png")
    assert Maze.from_image("maze.png", entrance=(margin + widths[0], margin)) == plain
    assert Maze.from_image(as_text(drawn, "█", " "), entrance=(widths[0], 0)) == plain


@pytest.mark.parametrize(
    "text",
    [WALLED, WALLED.lower(), WALLED.replace("\n", "\r\n"), WALLED.replace("\n", "\n\n"), WALLED.replace("\n", "  \n")],
)
def test_text(text):
    Path("maze.TXT").write_text(text, "utf-8-sig", newline="")
    for maze in (Maze.from_image(text), *load_mazes("maze.TXT"), *load_mazes(".")):
        assert list(map(tuple, maze.path)) == WALLED_PATH and maze.turns == 5


def test_a_maze_file_opens_under_any_name(toy_maze):
    save_mazes([toy_maze], "mazes.txt")
    assert load_mazes("mazes.txt") == [toy_maze]


def test_an_entrance_just_inside_its_gap():
    maze = Maze.from_image(WALLED.replace("S", " ").replace("E", " "), entrance=(1, 1))
    assert list(map(tuple, maze.path)) == WALLED_PATH[1:]


def test_text_with_wide_cells_and_lost_spaces():
    text = "+--+--+--+\n   |     |\n+  +  +  +\n|     |\n+--+--+--+"
    assert len(Maze.from_image(text, entrance=(0, 1)).path) == 8


def test_exported_stimuli_read_back(cli):
    cli("stimuli", "--screen-px", 800, 600, "--width-cm", 40, "--distance-cm", 60, "--count", 8)
    assert set(load_mazes("stimuli")) == set(generate_mazes(8, seed=0))


def test_a_branching_maze_is_saved_solved_and_shown(cli):
    mazes = [Maze.from_image(perfect_maze(6, 6, seed)[0], entrance=(1, 0)) for seed in range(10)]
    save_mazes(mazes, "mine.json")
    assert load_mazes("mine.json") == mazes
    said = cli("benchmark", "--agents", "ideal-observer", "--mazes", "mine.json", "--fovea", "released", "--runs", 2)
    assert "1.000" in said
    cli("watch", "random", "--mazes", "mine.json", "--count", 1, "--out", "mine.gif")


@pytest.mark.parametrize(
    ("drawing", "ends", "message"),
    [
        (WALLED.replace("S", " ").replace("E", " "), {}, r"not marked.*gaps at \(1, 0\) and \(8, 5\)"),
        (WALLED.replace("#   #   E", "#       E"), {}, "more than one solution"),
        (WALLED.replace("# # ### #", "# # #####"), {}, "no open way"),
        (WALLED.replace("#   #   E", "#S  #   E"), {}, "more than one place"),
        ("My maze" + WALLED, {}, "line 1 of the maze has 'M'"),
        (WALLED, {"entrance": (2, 2)}, "on no open cell"),
        (WALLED, {"entrance": (40, 1)}, "on no open cell"),
        (WALLED, {"exit": "left"}, "must be numbers"),
        (WALLED, {"exit": (1, 0)}, "two or more"),
        (" S\n# ###\n#   #\n### #\n#   #\n# ###\n E\n", {}, "in their gaps"),
        ("...\n.#.\n..", {"entrance": (0, 0)}, "equally long"),
        (perfect_maze(5, 5, 0)[0][1:-1, 1:-1], {"entrance": (0, 0)}, "give the exit too"),
        (1 - generate_mazes(1, 0)[0].image, {"entrance": generate_mazes(1, 0)[0].entrance}, "on no open cell"),
        (1 - perfect_maze(5, 5, 0)[0], {"entrance": (1, 0)}, "light, or 1|no open cell"),
        (np.random.default_rng(0).random((41, 41)), {"entrance": (0, 0)}, "not a maze on a square lattice"),
        (np.random.default_rng(0).random((400, 400)), {"entrance": (0, 0)}, "blurred"),
        (np.ones((9, 9)), {"entrance": (0, 0)}, "not a maze on a square lattice"),
        (np.ones(9), {}, "must be numbers"),
        ("\n\n", {}, "from 1 to"),
    ],
)
def test_mistakes(drawing, ends, message):
    with pytest.raises(UserError, match=message):
        Maze.from_image(drawing, **ends)


def test_two_coloured_marks_do_not_say_which_is_the_entrance(cli):
    rgb = np.stack([255 * perfect_maze(4, 4, 0)[0]] * 3, 2)
    rgb[0, 1], rgb[-1, -2] = (0, 255, 0), (255, 0, 0)
    Image.fromarray(rgb.repeat(5, 0).repeat(5, 1)).save("maze.png")
    cli("watch", "random", "--mazes", "maze.png", fails="maze.png: the entrance is not marked")
    assert Maze.from_image("maze.png", entrance=(7, 2)) == Maze.from_image(perfect_maze(4, 4, 0)[0], entrance=(1, 0))
    Path("maze.png").write_text("no image")
    cli("watch", "random", "--mazes", "maze.png", fails="neither an image")


def test_length_and_turns_can_be_crossed():
    everything = []
    for cells, turns in itertools.product([(20, 22), range(30, 33)], [3, 5]):
        mazes = generate_mazes(60, seed=0, cells=cells, turns=turns)
        assert {len(maze.path) for maze in mazes} == {cells[0], cells[0] + 1, cells[0] + 2}
        assert {maze.turns for maze in mazes} == {turns}
        assert generate_mazes(7, seed=0, cells=cells, turns=turns) == mazes[:7]
        everything += [Maze(maze.image, maze.path) for maze in mazes]
    assert len({maze.path.tobytes() for maze in everything}) == 240
    assert (everything[0].image == everything[60].image).mean() < 0.9
    assert len({maze.path.tobytes() for maze in generate_mazes(100, seed=0, turns=0)}) == 4 * 18


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"cells": 500}, "they have 4 to"),
        ({"cells": 10, "turns": 8}, "choose from 1, 2"),
        ({"cells": (30, 20)}, "the least and the most"),
        ({"turns": (1, 2, 3)}, "the least and the most"),
        ({"turns": 2.5}, "whole number"),
    ],
)
def test_solutions_that_there_are_not(wanted, message):
    with pytest.raises(UserError, match=message):
        generate_mazes(1, **wanted)


@given(st.integers(0, 1000), st.sampled_from([8, 20, 40]), st.sampled_from([1, 6, 200]))
def test_alleys_leave_one_solution_and_one_exit(seed, size, alleys):
    (maze,), (plain,) = generate_mazes(1, seed, size=size, alleys=alleys), generate_mazes(1, seed, size=size)
    assert np.array_equal(maze.path, plain.path)
    assert Maze.from_image(maze.image, entrance=maze.entrance) == maze


def test_stimuli_with_an_order_for_each_subject(cli):
    save_mazes([maze for turns in (4, 6) for maze in generate_mazes(4, 0, cells=30, turns=turns)], "set.json")
    screen = ["--screen-px", 800, 600, "--width-cm", 40, "--distance-cm", 60]
    cli("stimuli", *screen, "--mazes", "set.json", "--subjects", "S1", "..")
    first, second = (pl.read_csv(f"stimuli/{folder}/trials.csv") for folder in ("S1", "%2E%2E"))
    assert first["image"].to_list() != second["image"].to_list()
    assert (
        sorted(first.join(pl.read_csv("stimuli/mazes.csv"), "image").select("cells", "turns").rows())
        == [(30, 4)] * 4 + [(30, 6)] * 4
    )

    rows = second.select("trial", x="entrance_x", y="entrance_y", subject=pl.lit("S2"), duration_s=0.2)
    rows.write_csv("S2.csv")
    imported = import_scanpaths("S2.csv", "stimuli/%2E%2E", units="screen_px", origin="top_left")
    assert [f"{trial.stimulus}.png" for trial in imported] == second["image"].to_list()
    with pytest.raises(UserError, match="her own folder"):
        import_scanpaths("S2.csv", "stimuli", units="screen_px", origin="top_left")
    cli("stimuli", *screen, "--subjects", "a", "A", fails="must differ")
