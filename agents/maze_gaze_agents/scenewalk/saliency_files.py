"""A user's own saliency maps, as a folder of NumPy files."""

from collections.abc import Collection
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.lib.format import open_memmap

from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.inputs import as_saliency
from maze_gaze_env.support.errors import UserError

_REAL_KINDS = "biuf"  # NumPy's letters for booleans, integers and floats


def read_saliency_maps(folder: Path, stimuli: Collection[str], grid: Grid) -> dict[str, np.ndarray]:
    """By stimulus, for those that have a file. That of `cat.jpg` is `cat.jpg.npy` or `cat.npy`."""
    files = {file.stem: file for file in folder.iterdir() if file.suffix == ".npy"}
    maps = {}
    for stimulus in sorted(stimuli):
        without_ending = Path(stimulus).stem
        if stimulus in files:
            maps[stimulus] = _read_map(files[stimulus], grid.size)
        elif without_ending in files:
            maps[stimulus] = _read_map(files[without_ending], grid.size)
    return maps


def _read_map(file: Path, size: int) -> np.ndarray:
    try:
        stored = open_memmap(file, mode="r")  # its shape is checked before any of it is read
    except ValueError, TokenError:
        raise UserError(f"{file} is damaged, or not an array of numbers saved by numpy.save") from None
    if stored.dtype.kind not in _REAL_KINDS:
        raise UserError(f"{file} must hold real numbers, not {stored.dtype}")
    if stored.shape != (size, size):
        raise UserError(f"{file} must be {size} × {size} like the grid, not of shape {stored.shape}")

    saliency = np.array(stored)
    try:
        as_saliency(saliency, size)
    except UserError as error:
        raise UserError(f"{file}: {error}") from None
    return saliency
