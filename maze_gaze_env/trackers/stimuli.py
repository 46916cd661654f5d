"""Mazes as images for a lab's screen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import polars as pl
from PIL import Image, ImageDraw

from maze_gaze_env.mazes import Maze, MazeSet
from maze_gaze_env.scanpaths import Screen
from maze_gaze_env.scanpaths.table_files import write_table
from maze_gaze_env.support import palette
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike, atomic
from maze_gaze_env.support.validation import check_number
from maze_gaze_env.trackers.manifest import Manifest, write_manifest

_MOST_ROUNDING = 0.2  # of the maze's width
_DOT_RADIUS = 0.7  # maze pixels
_COLOURS = {"wall": "000000", "corridor": "ffffff", "entrance": palette.ENTRANCE.removeprefix("#")}


def export_stimuli(
    trials: Sequence[Maze],
    screen: Screen,
    folder: PathLike,
    degrees: float = 14.0,
    orders: Mapping[str, Sequence[Maze]] | None = None,
) -> Manifest:
    """Write a full-screen PNG of each maze, `manifest.json` for the import, and `trials.csv` for the experiment.

    The maze is centred, and as near `degrees` wide as whole screen pixels allow. With `orders` of those trials by
    subject, each gets a folder with her own two files, and the manifest beside the images numbers no trials.
    """
    manifest = _plan(trials, screen, degrees)
    with atomic(folder) as draft:
        if orders:
            write_manifest(replace(manifest, trials={}), draft)
            for subject, order in orders.items():
                _write_order(_plan(order, screen, degrees), draft / _folder_name(subject))
        else:
            _write_order(manifest, draft)
        solutions = [(f"{name}.png", len(maze.path), maze.turns) for name, maze in manifest.mazes.items()]
        write_table(pl.DataFrame(solutions, ["image", "cells", "turns"], orient="row"), draft / "mazes.csv")
        for name, maze in manifest.mazes.items():
            _picture(maze, manifest).save(draft / f"{name}.png", compress_level=1)
    return manifest


def _folder_name(subject: str) -> str:
    name = quote(subject, safe="")
    if name.endswith("."):  # as in "..", or a name that Windows would shorten
        return name.replace(".", "%2E")
    return name


def _write_order(manifest: Manifest, folder: Path) -> None:
    rows = [
        (int(trial), f"{name}.png", *manifest.to_screen(manifest.mazes[name].entrance).tolist())
        for trial, name in manifest.trials.items()
    ]
    write_manifest(manifest, folder)
    write_table(pl.DataFrame(rows, ["trial", "image", "entrance_x", "entrance_y"], orient="row"), folder / "trials.csv")


def _plan(trials: Sequence[Maze], screen: Screen, degrees: float) -> Manifest:
    check_number("the maze's width in degrees", degrees, 1, 120)
    side = MazeSet.of(trials).images.shape[-1]
    wanted = 2 * screen.distance_px * math.tan(math.radians(degrees / 2))
    scale = round(wanted / side)
    if scale * side > min(screen.width_px, screen.height_px) or abs(scale * side / wanted - 1) > _MOST_ROUNDING:
        raise UserError(
            f"a maze of {degrees:g}° would be {wanted:.0f} px wide, which does not suit this screen: "
            "are its width and distance in cm?"
        )
    names = {maze: f"maze-{maze.digest[:10]}" for maze in trials}
    return Manifest(
        screen,
        left=(screen.width_px - scale * side) // 2,
        top=(screen.height_px - scale * side) // 2,
        scale=scale,
        trials={str(number): names[maze] for number, maze in enumerate(trials, 1)},
        mazes={name: maze for maze, name in names.items()},
    )


def _picture(maze: Maze, manifest: Manifest) -> Image.Image:
    """White corridors on black, and a dot on the entrance."""
    scale = manifest.scale
    image = Image.new("P", (manifest.screen.width_px, manifest.screen.height_px))
    image.putpalette(bytes.fromhex("".join(_COLOURS.values())))
    corridors = Image.fromarray(maze.image.repeat(scale, 0).repeat(scale, 1)).convert("P")
    image.paste(corridors, (manifest.left, manifest.top))
    center = manifest.to_screen(maze.entrance) - 0.5  # Pillow counts from the middle of a pixel
    ImageDraw.Draw(image).circle(tuple(center), _DOT_RADIUS * scale, fill=list(_COLOURS).index("entrance"))
    return image
