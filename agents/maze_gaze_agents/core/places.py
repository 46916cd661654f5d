"""What a priority map says of the next fixation, once cleaning has had its say.

Cleaning merges a fixation into one within 1.5 px before it, so no saccade ends in that disc. Every map is renormalised
over the rest of the field, and nothing is gained by leaving the disc out oneself.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from maze_gaze_env import Field
from maze_gaze_env.scanpaths.cleaning import MERGE_RADIUS

LEAST_BITS = -1000.0  # for what a model called impossible: JSON has no −∞
NEGLIGIBLE_LOG = -60  # smaller numbers slow the processor down

_PATCH = 4  # pixels that the disc can touch, along an axis
_WITHIN_A_PIXEL = (np.arange(8) + 0.5) / 8 - 0.5  # where its area is sampled, along an axis
_TRIES = 20  # to draw a point of a pixel that is outside the disc


class Disc(NamedTuple):
    """The few pixels round each of n gazes."""

    pixels: np.ndarray  # (n, xy, 4): their coordinates
    outside: np.ndarray  # (n, y, x): the share of each that the disc leaves

    @classmethod
    def round(cls, gaze: np.ndarray) -> Disc:
        pixels = np.floor(gaze - MERGE_RADIUS + 0.5)[..., None] + np.arange(_PATCH)
        offsets = (pixels - gaze[..., None]).astype(np.float32)

        squared = np.square(offsets[..., None] + _WITHIN_A_PIXEL.astype(np.float32))
        is_outside = squared[:, 1, :, None, :, None] + squared[:, 0, None, :, None, :] > MERGE_RADIUS**2
        sampled = is_outside.mean((3, 4), dtype=np.float32)

        # A sliver that the samples miss must count, or endless weight on it would cost nothing.
        to_far_edge = np.square(abs(offsets) + 0.5)
        has_a_sliver = to_far_edge[:, 1, :, None] + to_far_edge[:, 0, None, :] > MERGE_RADIUS**2
        sliver = np.float32(1 / len(_WITHIN_A_PIXEL) ** 2)
        return cls(pixels, np.where(has_a_sliver, np.maximum(sampled, sliver), 0))

    def each_pixel(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Its place (n, 2), and its share outside the disc."""
        for row, column in np.ndindex(_PATCH, _PATCH):
            yield self.pixels[:, [0, 1], [column, row]], self.outside[:, row, column]


def possible_share(gaze: np.ndarray, field: Field) -> np.ndarray:
    """(n, y, x): the share of each pixel on which a saccade from `gaze` (n, 2) can end."""
    disc = Disc.round(gaze)
    width = len(field.grid)
    framed = np.ones((len(gaze), width + 2, width + 2), np.float32)  # the frame takes what is off the field
    columns, rows = (disc.pixels - field.grid[0] + 1).clip(0, width + 1).astype(int).swapaxes(0, 1)
    framed[np.arange(len(gaze))[:, None, None], rows[:, :, None], columns[:, None]] = disc.outside
    return framed[:, 1:-1, 1:-1]


class NextPlace:
    """The density of the next fixation in n episodes, from log-weights (n, y, x) and each gaze (n, 2)."""

    def __init__(self, priority: np.ndarray, gaze: np.ndarray, field: Field) -> None:
        self.gaze = gaze
        self.field = field
        share = possible_share(gaze, field)
        log_weights = np.where(share > 0, priority, -np.inf)
        top = log_weights.max((1, 2), keepdims=True)
        self.is_stuck = np.isinf(top).ravel()  # all its weight is in the disc
        self._log_weights = log_weights - np.nan_to_num(top, neginf=0)
        self._masses = np.exp(self._log_weights.clip(min=NEGLIGIBLE_LOG), dtype=np.float32) * share
        self._area = share.sum((1, 2), dtype=float)

    @property
    def chances(self) -> np.ndarray:
        """(n, y, x) of each pixel."""
        return self._masses / self._totals()[:, None, None]

    def bits(self, xy: np.ndarray) -> np.ndarray:
        """log₂ of the density at each fixation (n, 2), over a uniform one. NaN outside the field."""
        pixels, inside = self.field.cells(xy)
        log_weight = self._log_weights[np.arange(len(xy)), pixels[:, 1], pixels[:, 0]]
        bits = log_weight / np.log(2) + np.log2(self._area / self._totals())
        return np.where(inside, np.maximum(bits, LEAST_BITS), np.nan)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """(n, 2) pixels. A gaze that is stuck stays."""
        rows = draw_among(self._masses.sum(2), rng)
        columns = draw_among(self._masses[np.arange(len(rows)), rows], rng)
        middles = self.field.grid[np.column_stack([columns, rows])]

        candidates = middles[:, None] + rng.uniform(-0.5, 0.5, (len(rows), _TRIES, 2))
        is_outside = np.linalg.norm(candidates - self.gaze[:, None], axis=2) > MERGE_RADIUS
        drawn = candidates[np.arange(len(rows)), is_outside.argmax(1)]
        return np.where(self.is_stuck[:, None], self.gaze, drawn)

    def _totals(self) -> np.ndarray:
        return np.where(self.is_stuck, 1, self._masses.sum((1, 2), dtype=float))


def draw_among(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(n,): a column for each row of `weights` (n, k), in proportion to them."""
    so_far = weights.cumsum(1, dtype=float)
    return (so_far < rng.random((len(weights), 1)) * so_far[:, -1:]).sum(1)
