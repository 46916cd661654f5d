"""A *mark* is what a walk leaves in one cell, as one integer: `16 · cell + openings`.

The cell is `y · size + x`. Bit h of the openings says that the cell is open towards heading h.
"""

import numpy as np

# Rows of `HEADINGS`. Adding 1 is a turn to the right.
EAST = 0
SOUTH = 1
WEST = 2
NORTH = 3

OPENING_BITS = 4
MARKS_PER_CELL = 2**OPENING_BITS


def pixels_of_marks(size: int) -> np.ndarray:
    """(16 · size², 2): where each mark is in a maze's image."""
    x, y, _ = _every_mark(size)
    return 2 * np.stack([x, y], axis=1).astype(np.int16)


def symmetries_of_marks(size: int) -> np.ndarray:
    """(8, 16 · size²): what each mark becomes under each symmetry of the square.

    Mirroring and transposing by turns goes through all eight.
    """
    x, y, openings = _every_mark(size)
    symmetries = []
    for _ in range(4):
        x = size - 1 - x
        openings = _swapped(openings, EAST, WEST)
        symmetries.append(MARKS_PER_CELL * (y * size + x) + openings)

        x, y = y, x
        openings = _swapped(openings, EAST, SOUTH)
        openings = _swapped(openings, WEST, NORTH)
        symmetries.append(MARKS_PER_CELL * (y * size + x) + openings)
    return np.array(symmetries, np.int32)


def _every_mark(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The x, y and openings of mark 0, mark 1, and so on."""
    cell, openings = np.divmod(np.arange(MARKS_PER_CELL * size**2), MARKS_PER_CELL)
    y, x = np.divmod(cell, size)
    return x, y, openings


def _swapped(openings: np.ndarray, one: int, other: int) -> np.ndarray:
    """With the bits of two headings exchanged."""
    towards_one = (openings >> one) & 1
    towards_other = (openings >> other) & 1
    rest = openings & ~((1 << one) | (1 << other))
    return rest | (towards_one << other) | (towards_other << one)
