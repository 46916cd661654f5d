"""Lay walks from the bank one over another, compiled. Each takes one random number between 0 and 1."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numba import njit

from maze_gaze_env.mazes.lattice import OPEN, WALL, side_of
from maze_gaze_env.mazes.marks import EAST, NORTH, OPENING_BITS, SOUTH, WEST
from maze_gaze_env.mazes.maze import MazeSet
from maze_gaze_env.mazes.walks import DRAW_BITS, WalkBank, choose_walks, walk_bank
from maze_gaze_env.support.compiling import kernel
from maze_gaze_env.support.threads import by_rows

_PIXELS_WORTH_A_THREAD = 60_000
_GOLDEN_SHARE = 0.6180339887498949  # adding it turns a draw into another

# A signature is a polynomial in the cells. These keep it within 63 bits.
_SIGNATURE_MASK = 2**47 - 1
_SIGNATURE_FACTOR = 65_521
_WIDER_THAN_ANY_MAZE = 255

_choose_walk = njit(choose_walks, inline="always")


def compose(uniform: np.ndarray, size: int, turn_probability: float, held_out: np.ndarray) -> MazeSet:
    """n mazes, from `uniform` (n, depth). No solution has one of the sorted signatures `held_out`."""
    bank = walk_bank(size, turn_probability)
    side = side_of(size)
    images = np.empty((len(uniform), side, side), np.uint8)
    lengths = np.empty(len(uniform), np.int64)
    by_rows(_lay, (uniform, images, lengths), (held_out, *bank), least=1 + _PIXELS_WORTH_A_THREAD // side**2)
    paths = np.empty((len(uniform), max(lengths.tolist()), 2), np.int16)
    _trace(uniform, paths, *bank)
    return MazeSet(images, paths, lengths)


def signatures(paths: Iterable[np.ndarray]) -> np.ndarray:
    """Sorted: a number for each path (cells, 2), which another path is all but sure not to share."""
    found = []
    for path in paths:
        signature = 0
        for x, y in path.tolist():
            signature = _signed(signature, x, y)
        found.append(signature)
    return np.sort(np.array(found, np.int64))


def _signed(signature: int, x: int, y: int) -> int:
    """With one more cell."""
    return (signature * _SIGNATURE_FACTOR + _WIDER_THAN_ANY_MAZE * y + x + 1) & _SIGNATURE_MASK


_signed_in_kernel = njit(_signed, inline="always")


@njit(inline="always")
def _is_held_out(bank: WalkBank, uniform: float, held_out: np.ndarray) -> bool:
    start, length, symmetry = _chosen(bank, uniform)
    signature = 0
    for place in range(start, start + length):
        mark = bank.symmetries[symmetry, bank.marks[place]]
        signature = _signed_in_kernel(signature, bank.pixels[mark, 0], bank.pixels[mark, 1])
    nearest = np.searchsorted(held_out, signature)
    return bool(nearest < len(held_out) and held_out[nearest] == signature)


@njit(inline="always")
def _chosen(bank: WalkBank, uniform: float) -> tuple[int, int, int]:
    return _choose_walk(bank, np.int64(uniform * 2**DRAW_BITS))


@kernel()
def _lay(
    uniform: np.ndarray, images: np.ndarray, lengths: np.ndarray, held_out: np.ndarray, *arrays_of_bank: Any
) -> None:
    """Fill `images`, and the solutions' `lengths`. numba takes in the bank's arrays sooner than it would the bank."""
    bank = WalkBank(*arrays_of_bank)
    n, depth = uniform.shape
    size = (images.shape[1] + 1) // 2
    walks = np.empty((depth, 3), np.uint32)  # unsigned, so that numba need not ask whether an index is negative
    on_top = np.empty(size * size, np.uint8)  # the low byte of the mark that the last walk left on each cell
    for i in range(n):
        while len(held_out) > 0 and _is_held_out(bank, uniform[i, -1], held_out):
            uniform[i, -1] = (uniform[i, -1] + _GOLDEN_SHARE) % 1
        for layer in range(depth):  # on its own, so that the waits for memory overlap
            walks[layer, 0], walks[layer, 1], walks[layer, 2] = _chosen(bank, uniform[i, layer])
        lengths[i] = walks[-1, 1]

        on_top[:] = 0
        for layer in range(depth):
            start = walks[layer, 0]
            length = walks[layer, 1]
            symmetry = walks[layer, 2]
            for place in range(start, start + length):
                mark = bank.symmetries[symmetry, np.uint32(bank.marks[place])]
                on_top[np.uint32(mark >> OPENING_BITS)] = mark
        _paint(images[i], on_top.reshape(size, size))


@njit(inline="always")
def _paint(image: np.ndarray, marks: np.ndarray) -> None:
    """A passage is open if both its cells are open towards it. A shift brings one opening to the lowest bit."""
    size = len(marks)
    image[:] = WALL
    for y in range(size):
        for x in range(size):
            image[2 * y, 2 * x] = OPEN
        for x in range(size - 1):
            image[2 * y, 2 * x + 1] = (marks[y, x] >> EAST) & (marks[y, x + 1] >> WEST) & 1
    for y in range(size - 1):
        for x in range(size):
            image[2 * y + 1, 2 * x] = (marks[y, x] >> SOUTH) & (marks[y + 1, x] >> NORTH) & 1


@kernel()
def _trace(uniform: np.ndarray, paths: np.ndarray, *arrays_of_bank: Any) -> None:
    """Fill `paths` (n, longest, 2) with each maze's last walk."""
    bank = WalkBank(*arrays_of_bank)
    for i in range(len(paths)):
        start, length, symmetry = _chosen(bank, uniform[i, -1])
        for along in range(paths.shape[1]):
            place = start + min(along, length - 1)  # a shorter path repeats its exit
            mark = bank.symmetries[symmetry, bank.marks[place]]
            for axis in range(2):
                paths[i, along, axis] = bank.pixels[mark, axis]
