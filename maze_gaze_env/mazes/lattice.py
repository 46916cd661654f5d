"""How a maze is drawn. Cells sit at even coordinates, and the pixel between two is their wall or passage."""

import numpy as np

from maze_gaze_env.support.arrays import Array

PAPER_SIZE = 20  # cells a side
MAX_SIZE = 128
WALL = 0
OPEN = 1
HEADINGS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])  # east, south, west, north


def side_of(size: int) -> int:
    """The width in pixels of a maze of `size` cells a side."""
    return 2 * size - 1


def size_of(images: Array) -> int:
    """The cells a side of a maze's image, or of a batch of them."""
    return (images.shape[-1] + 1) // 2
