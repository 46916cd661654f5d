"""Each recording block's geometry, from the file, the flags and the manifest."""

from dataclasses import replace
from pathlib import Path

from maze_gaze_env.scanpaths import Screen
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.geometry import Geometry, resolved_units
from maze_gaze_env.trackers.manifest import Manifest
from maze_gaze_env.trackers.recording import Block, Recording
from maze_gaze_env.trackers.settings import ImportSettings

Geometries = dict[Block, Geometry]


def geometries_of(path: Path, recording: Recording, manifest: Manifest | None, settings: ImportSettings) -> Geometries:
    units = resolved_units(path, recording.units, settings.units)
    if manifest is not None and units == "maze_px":
        raise UserError(f"{path} is in maze pixels already: leave out --manifest")
    origin = recording.origin if settings.origin is None else settings.origin
    stated = dict.fromkeys(block.screen for block in recording.blocks)
    sizes = dict.fromkeys(size_of(screen) for screen in stated if screen is not None)
    if len(sizes) > 1:
        settings.refuse(("screen_px",), path, f"whose screen changes between {' and '.join(sizes)} px")
    by_screen = {
        screen: Geometry(units, origin, _screen(path, screen, manifest, settings), recording.maze_px_per_degree)
        for screen in stated
    }
    return {block: by_screen[block.screen] for block in recording.blocks}


def size_of(screen: Screen) -> str:
    return f"{screen.width_px} × {screen.height_px}"


def _screen(path: Path, screen: Screen | None, manifest: Manifest | None, settings: ImportSettings) -> Screen | None:
    if settings.screen_px is not None:
        width, height = settings.screen_px
        screen = Screen(width, height) if screen is None else replace(screen, width_px=width, height_px=height)
    if manifest is not None and (screen is None or size_of(screen) == size_of(manifest.screen)):
        screen = manifest.screen
    measures = {name: getattr(settings, name) for name in settings.given("width_cm", "distance_cm")}
    if not measures:
        return screen
    if screen is None:
        raise UserError(f"{path} does not give the screen's size in pixels: add --screen-px WIDTH HEIGHT")
    if len(measures) == 1 and screen.width_cm is None:
        raise UserError("degrees need both --width-cm and --distance-cm")
    return replace(screen, **measures)
